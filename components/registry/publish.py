"""Publishes a version so that a server sees all of it or none of it."""

import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from datetime import datetime, timezone
from pathlib import Path

from filelock import FileLock

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.files import sync
from pixelgate.components.common.permissions import hand_over, make_public, make_public_folder
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import (
    RELEASE_FILE,
    Release,
    Version,
    Withdrawn,
    file_digests,
    served_version,
)

# Serving ignores a folder whose name is not a number.
STAGING = ".staging-"


def serving_lock(serving_dir: Path) -> AbstractContextManager:
    """Held by whoever adds or deletes a version. It dies with the process that holds it."""
    make_public_folder(serving_dir)
    return FileLock(serving_dir / ".lock")


def publish(
    model_dir: Path,
    files: Iterable[str],
    serving_dir: Path,
    *,
    anchor: str,
    withdrawn: dict[str, Withdrawn],
    restores: int | None = None,
    prepare: Callable[[Path], None] = lambda staged: None,
) -> Version:
    """Copies a model's `files` in as the next version. Call it with `serving_lock` held.

    `prepare` is given the copy while no server can see it, to complete and to test.
    """
    clear_staging(serving_dir)
    served = served_version(serving_dir)
    number = served.number + 1 if served else 1
    try:
        with tempfile.TemporaryDirectory(prefix=STAGING, dir=serving_dir) as staging:
            staged = Path(staging, "model")
            for name in files:
                (staged / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(model_dir / name, staged / name)
            prepare(staged)
            model_id = ModelInfo.read(staged).model_id
            withdrawn = {key: was for key, was in withdrawn.items() if key != model_id}
            release = Release(
                model_id=model_id,
                published=datetime.now(timezone.utc),
                files=file_digests(staged),
                restores=restores,
                withdrawn=withdrawn,
                anchor=anchor,
            )
            (staged / RELEASE_FILE).write_bytes(release.model_dump_json(indent=1).encode())
            published = commit(staged, serving_dir / str(number))
    except OSError as error:
        raise PixelgateError(
            f"Cannot write version {number} in {serving_dir}: {error.strerror}. "
            "What is served has not changed."
        ) from error
    sync(serving_dir)
    return Version(number, published)


def commit(staged: Path, final: Path) -> Path:
    """Puts a whole version in its place at once, where a server's user can read it."""
    for path in [*staged.rglob("*"), staged]:
        make_public(path)
        hand_over(path, final.parent)
        sync(path)
    return staged.rename(final)


def clear_staging(serving_dir: Path) -> None:
    """Removes what a killed process left. Call it with `serving_lock` held."""
    for folder in serving_dir.glob(f"{STAGING}*"):
        shutil.rmtree(folder, ignore_errors=True)
