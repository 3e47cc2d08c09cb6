"""What a workdir serves and what has run in it. It loads no TensorFlow and takes no lock."""

from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.registry.history import VersionStatus, describe_versions
from pixelgate.pipeline.workdir.history import RunRecord, recent_runs
from pixelgate.pipeline.workdir.layout import Workdir


class RunStatus(RunRecord):
    report: Path | None


class Status(BaseModel):
    name: str
    version: int | None
    """What is served."""
    model_dir: Path | None
    versions: list[VersionStatus]
    """Newest first, like `runs`."""
    runs: list[RunStatus]


def read_status(workdir: Workdir) -> Status:
    versions = describe_versions(workdir.serving)
    runs = []
    for folder, run in recent_runs(workdir.reports):
        report = Evaluation.report(folder)
        runs.append(RunStatus(**dict(run), report=report if report.exists() else None))
    return Status(
        name=workdir.name,
        version=versions[0].version if versions else None,
        model_dir=versions[0].model_dir if versions else None,
        versions=versions,
        runs=runs,
    )
