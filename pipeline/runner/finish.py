"""How a run ends, on every runner: its record, its report, and retention.

Both functions are called with the workdir's lock held.
"""

import re
import shutil
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.evaluator import STEP as EVALUATOR
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.objections import Review
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.runner.outside import after_run, noticing_kills
from pixelgate.pipeline.runner.result import (
    RunResult,
    collect_result,
    final_evaluation,
    review_dir,
    stopped_result,
)
from pixelgate.pipeline.workdir import claims
from pixelgate.pipeline.workdir.history import RunRecord, cause_of
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep

_NO_SPACE = re.compile("No space left on device|disk is full")
# The write that failed has usually given its space back.
_NEARLY_FULL_BYTES = 10**9


def finish_run(
    steps: Mapping[str, "FinishedStep"], workdir: Workdir, config: Config, run_id: str
) -> RunResult:
    was_stopped = any(step.report.ends_the_run for step in steps.values())
    result = stopped_result(steps, workdir) if was_stopped else collect_result(steps, workdir)
    folder = workdir.reports / run_id
    with _housekeeping(f"record the run in {folder}"):
        RunRecord.model_validate(result, from_attributes=True).write(folder)
        _write_report(folder, steps, result, was_stopped, workdir)
        result.report = Evaluation.report(folder)
    with _housekeeping(f"clean up {workdir.root}"):
        claims.release(workdir, run_id)
        for step in steps.values():
            claims.mark_used(step)
        clean_up(workdir, config)
    after_run(result, workdir, config)
    return result


def _write_report(
    folder: Path,
    steps: Mapping[str, "FinishedStep"],
    result: RunResult,
    was_stopped: bool,
    workdir: Workdir,
) -> None:
    from pixelgate.components.evaluator.report import write_report, write_stopped_report

    if was_stopped:
        write_stopped_report(
            folder, Review.read(review_dir(steps)), review_dir(steps), workdir.root
        )
        return
    write_report(
        folder,
        final_evaluation(steps),
        thumbnails_from=Path(steps[EVALUATOR.name].outputs["evaluation"].uri),
        serving_dir=workdir.serving,
        workdir=workdir.root,
        published_as=result.version if result.outcome == "pushed" else None,
    )


@contextmanager
def recording_failure(workdir: Workdir, config: Config, run_id: str) -> Iterator[None]:
    """A schedule that fails every night shows in `status`, and does not fill the disk."""
    _tidy(workdir, config)  # A run that was killed, say for memory, never got to it.
    try:
        with noticing_kills(workdir, config, run_id), _explaining_full_disk(workdir):
            yield
    except (Exception, KeyboardInterrupt) as error:
        record = RunRecord.of_failure(cause_of(error), workdir.serving)
        with _housekeeping(f"record the run in {workdir.reports}"):
            record.write(workdir.reports / run_id)
        _tidy(workdir, config)
        raise


@contextmanager
def _explaining_full_disk(workdir: Workdir) -> Iterator[None]:
    """Python, TensorFlow, Beam and SQLite each raise their own error, and some blame the data."""
    try:
        yield
    except Exception as error:
        said = "".join(traceback.format_exception(error))
        if _NO_SPACE.search(said) and shutil.disk_usage(workdir.root).free < _NEARLY_FULL_BYTES:
            raise PixelgateError(
                f"The disk of {workdir.root} is full. Once it has room, the same command carries "
                "on from here."
            ) from error
        raise


def _tidy(workdir: Workdir, config: Config) -> None:
    with _housekeeping(f"clean up {workdir.root}"):
        clean_up(workdir, config)


@contextmanager
def _housekeeping(task: str) -> Iterator[None]:
    """What has been published is served, so a full disk must not hide the run's outcome."""
    try:
        yield
    except OSError as error:
        log.warning("Could not %s: %s.", task, error.strerror)
