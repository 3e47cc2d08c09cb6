"""Keeps what is costly to work out for an image, under a hash of what it was worked out from.

An entry goes by content, so it cannot be stale, and no upgrade needs to drop it. Entries lie in
packs, each written whole or not at all; a pack that is damaged later is only so many misses.
"""

import uuid
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pixelgate.components.common.digests import digest
from pixelgate.components.common.files import replacing

Entries = dict[int, np.ndarray]

PACK_SIZE = 256
_MOST_SMALL_PACKS = 32


class ResultStore:
    """The results of one `kind`, which must name all but the image that they depend on."""

    def __init__(self, root: Path, kind: str) -> None:
        self._folder = root / digest(kind)

    def read(self) -> Entries:
        return {key: value for _, pack in _packs(self._folder) for key, value in pack.items()}

    def add(self, entries: Entries) -> None:
        _write_packs(self._folder, entries)


def keep_only(root: Path, keys: set[int]) -> None:
    """Drops the results of other images, of every kind, once they take up much room."""
    for folder in root.glob("*"):
        _repack(folder, keys)


def _repack(folder: Path, wanted: set[int]) -> None:
    """Joins what is wanted of the packs that are mostly waste, or small."""
    sparse: dict[Path, Entries] = {}
    has_waste = False
    for path, pack in _packs(folder):
        kept = {key: value for key, value in pack.items() if key in wanted}
        if len(kept) < PACK_SIZE / 2:
            sparse[path] = kept
            has_waste |= len(kept) < len(pack) / 2
    if has_waste or len(sparse) > _MOST_SMALL_PACKS:
        _write_packs(folder, {key: pack[key] for pack in sparse.values() for key in pack})
        for path in sparse:
            path.unlink(missing_ok=True)
    for path in folder.glob(".*.partial"):
        path.unlink(missing_ok=True)


def _packs(folder: Path) -> Iterator[tuple[Path, Entries]]:
    for path in sorted(folder.glob("*.npz")):
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                pack = dict(zip(arrays["keys"].tolist(), arrays["values"], strict=True))
        except (OSError, EOFError, ValueError, KeyError, BadZipFile):
            path.unlink(missing_ok=True)
        else:
            yield path, pack


def _write_packs(folder: Path, entries: Entries) -> None:
    keys = list(entries)
    for start in range(0, len(keys), PACK_SIZE):
        part = keys[start : start + PACK_SIZE]
        with replacing(folder / f"{uuid.uuid4().hex}.npz") as file:
            np.savez(file, keys=np.array(part, np.int64), values=[entries[key] for key in part])
