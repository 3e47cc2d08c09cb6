"""Finds and reads the image files under a folder, for ingest and for `predict` alike."""

import os
from collections.abc import Iterator
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.serving.transcode import MAX_FILE_BYTES, UnreadableImageError

WORKDIR_MARKER = "pixelgate-workdir.json"

_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".gif", ".bmp"),
    *(".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"),
)


def find_images(folder: Path) -> Iterator[str]:
    """Paths of the images at any depth, in a stable order."""
    for parent, subfolders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if WORKDIR_MARKER in names:
            subfolders.clear()
            continue
        subfolders[:] = sorted(filter(_is_visible, subfolders))
        for name in sorted(filter(_is_visible, names)):
            if name.lower().endswith(_SUFFIXES):
                yield f"{parent}/{name}"


def read_file(path: str | Path) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (Path costs more than the read)
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise UnreadableImageError(f"larger than {MAX_FILE_BYTES // 10**6} MB")
            return file.read()
    except OSError as error:
        raise UnreadableImageError(str(error.strerror).lower()) from None


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}.")
