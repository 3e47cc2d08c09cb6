"""Finds and reads image files, in folders and archives, for ingest and for `predict` alike."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.images.archives import is_archive, members
from pixelgate.components.images.formats import (
    HEAD_BYTES,
    MAX_FILE_BYTES,
    TOO_MANY_BYTES,
    UnreadableImageError,
    is_image,
    is_visible,
    named_as_image,
)

WORKDIR_MARKER = "pixelgate-workdir.json"

Read = tuple[str, bytes | UnreadableImageError]
"""The name to show for an image, and its file's bytes or why there are none."""


def read_images(paths: Iterable[str | Path]) -> Iterator[Read]:
    """Reads files, and the images in folders and archives, one at a time.

    A path that is missing, damaged or without images yields a reason too; nothing is raised.
    """
    for path in map(Path, paths):
        found = False
        try:
            for name, read in _read_path(path):
                found = True
                yield name, _content(read)
            if not found:
                yield str(path), UnreadableImageError("there are no images in it")
        except InputError as error:
            yield str(path), UnreadableImageError(str(error))


def count_images(paths: Sequence[Path]) -> int | None:
    """What `read_images` will yield. None for an archive, which would have to be unpacked twice."""
    try:
        if any(map(is_archive, paths)):
            return None
        return sum(len(list(find_images(path))) if path.is_dir() else 1 for path in paths)
    except (InputError, OSError):  # The path gets its error when its turn comes.
        return None


def find_images(folder: Path) -> Iterator[str]:
    """Paths of the images at any depth, in a stable order."""
    return filter(holds_image, find_files(folder))


def find_files(folder: Path) -> Iterator[str]:
    """Paths of the visible files at any depth, in a stable order, less those of any workdir."""
    return _walk(str(folder), frozenset())


def holds_image(path: str) -> bool:
    if named_as_image(path):
        return True
    try:
        with Path(path).open("rb", buffering=0) as file:
            return is_image(path, file.read(HEAD_BYTES))
    except OSError:
        return False


def read_file(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path costs more than the read)
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise UnreadableImageError(TOO_MANY_BYTES)
            return file.read()
    except OSError as error:
        raise UnreadableImageError(str(error.strerror).lower()) from None


def _content(read: Callable[[], bytes]) -> bytes | UnreadableImageError:
    try:
        return read()
    except UnreadableImageError as error:
        return error


def _read_path(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if is_archive(path):
        for member in members(path):
            if is_image(member.name, member.head):
                yield f"{path}/{member.name}", member.read_image
        return
    for file in find_images(path) if path.is_dir() else [str(path)]:
        yield file, partial(read_file, file)


def _walk(folder: str, above: frozenset[Path]) -> Iterator[str]:
    """Follows links, but never one that leads back to where it came from, or into a workdir."""
    try:
        real = Path(folder).resolve()
        if any(passed.is_relative_to(real) for passed in above):
            return
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    if WORKDIR_MARKER in entries:
        return
    for name in sorted(filter(is_visible, entries)):
        entry = entries[name]
        if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110 (Path may raise)
            yield entry.path  # Broken, which is for its reader to report.
        elif entry.is_dir():
            yield from _walk(entry.path, above | {real})
        elif entry.is_file():
            yield entry.path
