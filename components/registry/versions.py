"""The numbered folders under one model's base path, as TensorFlow Serving sees them."""

from pathlib import Path
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, ValidationError

from pixelgate.components.common.digests import file_digest
from pixelgate.components.common.stored_formats import FORMAT, upgraded
from pixelgate.components.model.identity import Recipe
from pixelgate.components.model.info import EXTRA_ASSETS, ModelInfo

RELEASE_FILE = f"{EXTRA_ASSETS}/release.json"


class Withdrawn(BaseModel):
    """A model that was rolled back. The record outlives its folder, which retention deletes."""

    version: int
    data_fingerprint: str
    """Empty if the model's own record of it could not be read."""
    recipe: Recipe

    @classmethod
    def of(cls, model_dir: Path, version: int) -> "Withdrawn":
        try:
            info = ModelInfo.read(model_dir)
        except (OSError, ValidationError):  # A damaged version can still be rolled back.
            return cls(version=version, data_fingerprint="", recipe={})
        return cls(version=version, data_fingerprint=info.data_fingerprint, recipe=info.recipe)

    def is_repeated_by(self, model: ModelInfo) -> bool:
        """Unlike a model's id, this holds through an upgrade and a new automatic setting."""
        return (model.data_fingerprint, model.recipe) == (self.data_fingerprint, self.recipe)


class Release(BaseModel):
    """How a version came to be served. It lives inside the version, so one rename commits both."""

    format: int = FORMAT
    model_id: str
    published: AwareDatetime
    files: dict[str, str]
    """The digest of each of the version's other files."""
    restores: int | None = None
    """After a rollback, the version that a run published this model as."""
    withdrawn: dict[str, Withdrawn] = {}
    """All the models rolled back so far, by id."""
    anchor: str
    """The id of a model that is kept until one clearly beats it, so that the gate's memory of
    what production once scored does not slide down as old versions are deleted."""


class Version(NamedTuple):
    number: int
    path: Path

    @property
    def release(self) -> Release | None:
        """None for a folder that pixelgate did not publish."""
        try:
            document = (self.path / RELEASE_FILE).read_bytes()
            return Release.model_validate_json(upgraded(document, "release", self.path))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None

    def is_intact(self) -> bool:
        release = self.release
        return release is not None and release.files.items() <= file_digests(self.path).items()

    def holds(self, model_id: str) -> bool:
        release = self.release
        return release is not None and release.model_id == model_id and self.is_intact()


def list_versions(base: Path) -> list[Version]:
    """Oldest first."""
    children = base.iterdir() if base.is_dir() else ()
    return sorted(Version(int(path.name), path) for path in children if path.name.isdecimal())


def served_version(base: Path) -> Version | None:
    """TensorFlow Serving serves the highest number."""
    return max(list_versions(base), default=None)


def releases(base: Path) -> dict[Version, Release]:
    """The versions that pixelgate published, newest first."""
    found = {version: version.release for version in reversed(list_versions(base))}
    return {version: release for version, release in found.items() if release}


def withdrawn_models(base: Path) -> dict[str, Withdrawn]:
    return next((release.withdrawn for release in releases(base).values()), {})


def standing_versions(base: Path) -> dict[str, Version]:
    """By model id, newest first: one version of each model that has not been rolled back."""
    withdrawn = withdrawn_models(base)
    standing: dict[str, Version] = {}
    for version, release in releases(base).items():
        if release.model_id not in withdrawn:
            standing.setdefault(release.model_id, version)
    return standing


def file_names(folder: Path) -> list[str]:
    """Of the files at any depth, relative to `folder`."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def file_digests(folder: Path) -> dict[str, str]:
    return {name: file_digest(folder / name) for name in file_names(folder)}
