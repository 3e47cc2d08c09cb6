"""What a workdir serves and what has run in it. It loads no TensorFlow and takes no lock."""

from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.model.card import ModelCard
from pixelgate.components.registry.versions import Version, list_versions, withdrawn_models
from pixelgate.pipeline.workdir.history import RunRecord, recent_runs
from pixelgate.pipeline.workdir.layout import Workdir


class VersionStatus(BaseModel):
    """All but the first three fields are empty for a folder that pixelgate did not publish."""

    version: int
    model_dir: Path
    state: Literal["served", "kept", "rolled back"]
    published: datetime | None = None
    restores: int | None = None
    accuracy: float | None = None
    """When the model was first published, on the test split of the time."""
    test_images: int | None = None
    classes: list[str] = []
    verdict: str = ""
    overridden: bool = False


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
    withdrawn = withdrawn_models(workdir.serving)
    versions = [_describe(each, withdrawn) for each in reversed(list_versions(workdir.serving))]
    if versions:
        versions[0].state = "served"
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


def _describe(version: Version, withdrawn: Container[str]) -> VersionStatus:
    status = VersionStatus(version=version.number, model_dir=version.path, state="kept")
    if release := version.release:
        status.published, status.restores = release.published, release.restores
        if release.model_id in withdrawn:
            status.state = "rolled back"
        with suppress(OSError, ValidationError):  # A damaged version is still listed.
            card = ModelCard.read(version.path)
            status.classes, status.verdict = card.classes, card.verdict
            status.overridden = bool(card.overridden)
            if card.scores:
                status.accuracy, status.test_images = card.scores.accuracy, card.scores.test_images
    return status
