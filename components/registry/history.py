"""The versions that are kept, as `status` and the report list them."""

from collections.abc import Container
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pixelgate.components.model.card import ModelCard
from pixelgate.components.registry.versions import Version, list_versions, withdrawn_models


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


def describe_versions(base: Path) -> list[VersionStatus]:
    """Newest first."""
    withdrawn = withdrawn_models(base)
    versions = [_describe(each, withdrawn) for each in reversed(list_versions(base))]
    if versions:
        versions[0].state = "served"
    return versions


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
