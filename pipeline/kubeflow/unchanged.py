"""Tells, without TensorFlow, that a run would only arrive at the model that is served.

Every task is a new process, and loading TFX in each would be most of a quiet night.
"""

import shutil
from importlib.metadata import version

from pydantic import BaseModel, ValidationError

from pixelgate.components.common.digests import digest
from pixelgate.components.common.files import link_or_copy, replacing
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import file_names, served_version
from pixelgate.pipeline.dag import required_data
from pixelgate.pipeline.kubeflow.settings import Settings
from pixelgate.pipeline.runner.result import RunResult
from pixelgate.pipeline.workdir.history import RUN_FILE, RunRecord
from pixelgate.pipeline.workdir.layout import Workdir


class _Settled(BaseModel):
    """The last run whose model was the served one at its end."""

    inputs: str
    production: str
    result: RunResult


def inputs_digest(settings: Settings, workdir: Workdir) -> str:
    """Covers all that the steps read, apart from what is served."""
    from pixelgate.components.example_gen.fingerprint import source_stamp

    config = settings.config
    return digest(
        version("pixelgate"),
        settings.model_dump(mode="json"),
        user_files_digest(config.model, config.train),
        source_stamp(required_data(config), config.images, workdir.cache),
    )


def remember(workdir: Workdir, inputs: str, result: RunResult) -> None:
    if result.outcome == "rejected":
        return
    production = _production(workdir, result)
    if not production:
        return
    choice = ModelInfo.read(workdir.serving / str(result.version)).choice
    if choice and choice.is_makeshift:
        return
    settled = _Settled(inputs=inputs, production=production, result=result)
    with replacing(workdir.settled) as file:
        file.write(settled.model_dump_json().encode())


def repeat(workdir: Workdir, inputs: str, run_id: str) -> RunResult | None:
    """Records this run as unchanged, with the last one's report, if nothing differs from then."""
    try:
        last = _Settled.model_validate_json(workdir.settled.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    if (last.inputs, last.production) != (inputs, _production(workdir, last.result)):
        return None
    earlier, folder = last.result.report.parent, workdir.reports / run_id
    if not last.result.report.exists() or earlier == folder:
        return None
    shutil.rmtree(folder, ignore_errors=True)  # An attempt that failed left its record.
    shutil.copytree(
        earlier, folder, ignore=shutil.ignore_patterns(RUN_FILE), copy_function=link_or_copy
    )
    result = last.result.model_copy(
        update={
            "outcome": "unchanged",
            "reason": f"This model is served already, as version {last.result.version}.",
            "overridden": False,
            "resumed_from_step": 0,
            "report": Evaluation.report(folder),
            "seconds": {},
        }
    )
    RunRecord.model_validate(result, from_attributes=True).write(folder)
    return result


def _production(workdir: Workdir, result: RunResult) -> str | None:
    """A digest of the version that the run left served, or None unless it still is, and whole."""
    served = served_version(workdir.serving)
    release = served and served.release
    if not (served and release and served.number == result.version and served.is_intact()):
        return None
    return digest(release.model_id, file_names(workdir.ledgers))
