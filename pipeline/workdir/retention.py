"""Keeps a workdir's size bounded. It deletes only what it can tell that pixelgate wrote."""

import math
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pixelgate.components import STEPS
from pixelgate.components.common.progress import log
from pixelgate.components.evaluator.evaluation import EVALUATION_FILE, REPORT_FILE
from pixelgate.components.evaluator.lists import LIST_FILES
from pixelgate.components.evaluator.objections import REVIEW_FILE
from pixelgate.components.registry.ledger_folders import spent_ledger_folders
from pixelgate.components.registry.publish import clear_staging, serving_lock
from pixelgate.components.registry.versions import (
    RELEASE_FILE,
    file_names,
    list_versions,
    releases,
    standing_versions,
)
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.workdir.claims import live_claims
from pixelgate.pipeline.workdir.history import RUN_FILE, recent_runs
from pixelgate.pipeline.workdir.layout import Workdir

_DOOMED = ".deleting-"
_PARTIAL = r"\..+\.[0-9a-f]{8}\.partial"
_DIGEST = "[0-9a-f]{32}"
_RUN_ID = "[0-9a-f-]{22,}"


def clean_up(workdir: Workdir, config: Config) -> None:
    """Call it with the workdir's lock held, so that no step is running.

    It warns of what it cannot delete, and goes on with the rest.
    """
    retention = _Retention(workdir, config)
    for part in (
        retention.versions,
        retention.ledgers,
        retention.artifacts,
        retention.trainings,
        retention.reports,
        retention.logs,
        retention.partial_files,
        retention.metadata,
    ):
        with _naming_what_stays():
            part()


class _Retention:
    def __init__(self, workdir: Workdir, config: Config) -> None:
        self._workdir, self._keep = workdir, config.retention
        self._claims = live_claims(workdir)
        start = config.train.start_from
        self._start = Path(start).resolve() if start else None

    def versions(self) -> None:
        serving = self._workdir.serving
        if not serving.is_dir():
            return
        with serving_lock(serving):
            clear_staging(serving)
            published, standing = releases(serving), standing_versions(serving)
            anchor = next((standing.get(each.anchor) for each in published.values()), None)
            newest = list(standing.values())
            # In order of worth: what is served, what a rollback would serve, the gate's anchor.
            ranked = dict.fromkeys(filter(None, [*newest[:2], anchor, *newest, *published]))
            self._delete(
                serving,
                [
                    version.path
                    for version in list(ranked)[self._keep.versions :]
                    if set(file_names(version.path)) <= {RELEASE_FILE, *published[version].files}
                ],
            )

    def ledgers(self) -> None:
        serving, ledgers = self._workdir.serving, self._workdir.ledgers
        if ledgers.is_dir():
            with serving_lock(serving):
                for folder in spent_ledger_folders(ledgers, serving):
                    self._delete(ledgers, [folder])

    def artifacts(self) -> None:
        """TFX's cache passes over an output whose folder is gone, and runs the step again."""
        for output in (f"{step.name}/{key}" for step in STEPS for key in step.outputs):
            parent = self._workdir.artifacts / output
            self._delete(parent, _last_used_first(parent, r"\d+")[self._keep.artifacts :])
            # TFX's notes to itself while a step runs, and the scratch of steps that were killed.
            self._delete(parent.parent, _last_used_first(parent.parent, r"\.system"))
        code = self._workdir.code
        self._delete(code, _last_used_first(code, _DIGEST)[self._keep.artifacts :])

    def trainings(self) -> None:
        checkpoint = r"step-\d+\.(npz|damaged)"
        curves = r"history\.tsv|\w+/events\.out\.tfevents\..+"
        # A Trainer that is waiting for its retry has no outputs to claim yet.
        waiting_since = min(self._claims.values(), default=math.inf)
        for parent, name, files, keep in [
            (self._workdir.checkpoints, _DIGEST, checkpoint, self._keep.artifacts),
            (self._workdir.tensorboard, ".+-[0-9a-f]{8}", curves, self._keep.runs),
        ]:
            ours = [each for each in _last_used_first(parent, name) if _holds_only(each, files)]
            self._delete(
                parent, [old for old in ours[keep:] if old.stat().st_mtime < waiting_since]
            )

    def reports(self) -> None:
        """The report of a version stays for as long as the version does."""
        kept = {version.number for version in list_versions(self._workdir.serving)}
        files = "|".join(
            map(re.escape, [RUN_FILE, REPORT_FILE, EVALUATION_FILE, REVIEW_FILE, *LIST_FILES])
        )
        parent = self._workdir.reports
        old = [
            folder
            for folder, run in recent_runs(parent)[self._keep.runs :]
            if _holds_only(folder, files) and not (run.outcome == "pushed" and run.version in kept)
        ]
        # A kill or a full disk can come between a run's folder and its record.
        empty = [each for each in _last_used_first(parent, _RUN_ID) if _holds_only(each, _PARTIAL)]
        self._delete(parent, [*old, *empty])

    def logs(self) -> None:
        logs = _last_used_first(self._workdir.logs, r"\d{8}-\d{6}-\d+\.log")
        for path in logs[self._keep.runs :]:
            path.unlink()

    def partial_files(self) -> None:
        """What a kill left of the files that are written whole or not at all."""
        workdir = self._workdir
        runs = [*workdir.reports.glob("*"), *workdir.tensorboard.glob("*")]
        for folder in [workdir.cache, *runs]:
            for path in _last_used_first(folder, _PARTIAL):
                path.unlink()

    def metadata(self) -> None:
        """ML Metadata cannot delete a row. A new file costs one run without the cache."""
        path = self._workdir.metadata
        if (
            not self._claims
            and path.exists()
            and path.stat().st_size > self._keep.metadata_mb * 1e6
        ):
            path.replace(path.with_suffix(".previous.sqlite"))

    def _delete(self, parent: Path, folders: Iterable[Path]) -> None:
        """Renames first, so that a kill leaves no half folder for a server or the cache to use."""
        for folder in folders:
            is_start = self._start and self._start.is_relative_to(folder.resolve())
            if not (folder.is_symlink() or folder in self._claims or is_start):
                with _naming_what_stays():
                    folder.rename(parent / f"{_DOOMED}{folder.name}-{uuid.uuid4().hex[:8]}")
        for folder in parent.glob(f"{_DOOMED}*"):
            shutil.rmtree(folder, ignore_errors=True)
            with _naming_what_stays(folder):
                if folder.exists():
                    shutil.rmtree(folder)  # For its error.


@contextmanager
def _naming_what_stays(path: Path | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = " Delete it as the user who made it." if isinstance(error, PermissionError) else ""
        log.warning(
            "Retention cannot clear %s: %s.%s", path or error.filename, error.strerror, advice
        )


def _last_used_first(parent: Path, name: str) -> list[Path]:
    found = (path for path in parent.glob("*") if re.fullmatch(name, path.name))
    return sorted(found, key=lambda path: path.lstat().st_mtime_ns, reverse=True)


def _holds_only(folder: Path, files: str) -> bool:
    ours = re.compile(f"{files}|{_PARTIAL}")
    return folder.is_dir() and all(map(ours.fullmatch, file_names(folder)))
