"""Keeps decoded pixels between runs, under the hash of the file that they came from.

An entry goes by content, so it cannot be stale. It carries a checksum, so one that a crash left
half written is only a miss.
"""

import os
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import tensorflow as tf

from pixelgate.components.common.digests import bytes_digest, digest
from pixelgate.components.images.shape import ImageShape, PixelRange

ENTRY = np.dtype([("file", "V16"), ("id", "<i8"), ("checksum", "<u4")])
"""A row of a pack's index. The pack's other file holds each row's pixels."""

_DECODERS = ("pixelgate", "pillow", "pillow-heif")


def file_key(data: bytes) -> bytes:
    """The same as `file_digest` gives for the file, in bytes."""
    return bytes.fromhex(bytes_digest(data))


def checksum(image_id: int, pixels: bytes | memoryview) -> int:
    return zlib.crc32(pixels, zlib.crc32(image_id.to_bytes(8, "big", signed=True)))


class DecodeCache:
    def __init__(
        self,
        cache_dir: Path,
        shape: ImageShape,
        max_bytes: int,
        pixel_range: PixelRange | None = None,
    ) -> None:
        self._root, self._shape, self._max_bytes = cache_dir / "decoded", shape, max_bytes
        versions = tf.__version__, *map(version, _DECODERS)
        self._folder = self._root / digest(shape, pixel_range, *versions)
        self._folder.mkdir(parents=True, exist_ok=True)
        # Runs that were killed leave their packs, for this one to go on from.
        newest_first = sorted(self._folder.glob("*.pixels"), key=os.path.getmtime, reverse=True)
        sizes = np.cumsum([path.stat().st_size for path in newest_first])
        self._packs = [path.stem for path in newest_first[: np.count_nonzero(sizes <= max_bytes)]]
        self.keep_only(self._packs)

    @property
    def is_empty(self) -> bool:
        return not self._packs

    def get(self, key: bytes) -> tuple[int, bytes] | None:
        """The id and the pixels of the file with this key."""
        if not (found := self._index.get(key)):
            return None
        pack, row, image_id, expected = found
        path = f"{self._folder}/{pack}.pixels"
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 (for speed)
            pixels = os.pread(file.fileno(), self._shape.size, row * self._shape.size)
            if checksum(image_id, pixels) == expected:
                return image_id, pixels
        return None

    def add(self, entries: np.ndarray, pixels_file: Path, images_so_far: int) -> str | None:
        """The new pack's name, unless the cache is full."""
        if images_so_far * self._shape.size > self._max_bytes:
            return None
        pack = self._folder / bytes_digest(entries.tobytes())
        pixels = pack.with_suffix(".pixels")
        pixels.unlink(missing_ok=True)
        try:
            pixels.hardlink_to(pixels_file)
        except OSError:  # Another volume, or one without links.
            shutil.copyfile(pixels_file, pixels)
        pack.with_suffix(".index").write_bytes(entries.tobytes())
        return pack.name

    def keep_only(self, packs: Iterable[str | None]) -> None:
        kept = set(packs)
        for folder in set(self._root.iterdir()) - {self._folder}:
            shutil.rmtree(folder, ignore_errors=True)
        for path in self._folder.iterdir():
            if path.stem not in kept:
                path.unlink(missing_ok=True)

    @cached_property
    def _index(self) -> dict[bytes, tuple[str, int, int, int]]:
        index = {}
        for pack in reversed(self._packs):
            with suppress(OSError):
                entries = np.fromfile(self._folder / f"{pack}.index", ENTRY)
                for row, (key, image_id, expected) in enumerate(entries.tolist()):
                    index[key] = pack, row, image_id, expected
        return index
