"""MNIST's IDX files: `train-images-idx3-ubyte` with `train-labels-idx1-ubyte`, perhaps gzipped."""

import math
import re
import struct
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.arrays import Arrays, add_arrays
from pixelgate.components.example_gen.sources.item import Listing, scratch_file, split_of_file
from pixelgate.components.images.archives import expansion_guard, open_decompressed, reading

_NAME = re.compile(r"(.*)(images|labels)[-._]idx\d[-._]\w+(\.gz|\.xz|\.bz2)?", re.IGNORECASE)
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def recognises(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def belong_together(first: str, second: str) -> bool:
    matches = [_NAME.fullmatch(name) for name in (first, second)]
    return all(matches) and len({match[1] for match in matches if match}) == 1


def read(
    files: dict[str, Path], scratch: Path, options: ImageOptions, classes: Sequence[str] = ()
) -> Listing:
    # A file that is there both packed and unpacked counts once.
    pairs: dict[str, dict[str, str]] = {}
    for match in filter(None, map(_NAME.fullmatch, sorted(files))):
        pairs.setdefault(match[1], {}).setdefault(match[2].lower(), match[0])
    whole = {prefix: pair for prefix, pair in pairs.items() if len(pair) == 2}
    for prefix, pair in pairs.items():
        if Path(prefix).name not in {Path(other).name for other in whole}:
            ((kind, name),) = pair.items()
            raise InputError(f"{name} holds {kind}, but the other file of its pair is missing.")
    listing, by_split = Listing("IDX files"), dict[str | None, str]()
    parts = []
    for pair in whole.values():
        name, split = pair["images"], split_of_file(pair["images"])
        if by_split.setdefault(split, name) != name:
            raise InputError(
                f"{by_split[split]} and {name} belong to two data sets. Give one its own folder."
            )
        images, labels = (_open(pair[k], files[pair[k]], scratch) for k in ("images", "labels"))
        parts.append(Arrays(name, images, labels(), split, classes))
    add_arrays(listing, parts, scratch, options.pixel_range)
    return listing


def _open(name: str, path: Path, scratch: Path) -> Callable[[], np.ndarray]:
    target = scratch_file(scratch)
    with reading(name), open_decompressed(path) as packed, target.open("wb") as file:
        zeros, kind, axes = struct.unpack(">HBB", packed.read(4).ljust(4, b"\xff"))
        if zeros or kind not in _TYPES or not 1 <= axes <= 4:
            raise InputError(f"{name} is not an IDX file.")
        shape = struct.unpack(f">{axes}I", packed.read(4 * axes).ljust(4 * axes, b"\0"))
        size = math.prod(shape) * np.dtype(_TYPES[kind]).itemsize
        expansion_guard(path)(size)
        while file.tell() <= size and (block := packed.read(1 << 20)):
            file.write(block)
        if file.tell() != size or not size:
            raise EOFError(f"its header announces the shape {shape}")
    return partial(np.memmap, target, _TYPES[kind], "r", shape=shape)
