"""The numbered folders under one model's base path, as TensorFlow Serving sees them."""

from pathlib import Path
from typing import NamedTuple


class Version(NamedTuple):
    number: int
    path: Path


def list_versions(base: Path) -> list[Version]:
    """Oldest first."""
    children = base.iterdir() if base.is_dir() else ()
    return sorted(Version(int(path.name), path) for path in children if path.name.isdecimal())


def served_version(base: Path) -> Version | None:
    """TensorFlow Serving serves the highest number."""
    return max(list_versions(base), default=None)
