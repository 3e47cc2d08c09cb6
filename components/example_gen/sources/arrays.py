"""Images that arrive as arrays: works out their axes, scale and labels, a block at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.item import Item, Listing, Pack
from pixelgate.components.images.formats import MAX_MEGAPIXELS

MAX_LOADED_BYTES = 2_000_000_000
"""For the formats that can only be loaded whole: MATLAB files and pickles."""

_BLOCK_BYTES = 16 << 20
_ROUNDING = 1e-3
_DIM = 32


class Arrays(NamedTuple):
    name: str
    images: Callable[[], np.ndarray]
    """Called for each block, so that the pages of a mapped file do not pile up in memory."""
    labels: np.ndarray
    split: str | None
    classes: Sequence[str] = ()
    """Names for integer labels."""


def add_arrays(listing: Listing, arrays: Arrays, scratch: Path) -> None:
    name, images = arrays.name, arrays.images()
    if images.dtype.kind not in "buif" or images.ndim not in (2, 3, 4):
        raise InputError(f"{name} holds {images.dtype} of shape {images.shape}: not images.")
    labels = _label_names(arrays, len(images))
    if not labels:
        return
    as_pixels = _axes(name, images.shape)
    shape = as_pixels(images[:1]).shape[1:]
    if not 0 < shape[0] * shape[1] <= MAX_MEGAPIXELS * 1e6:
        raise InputError(f"The images of {name} are empty, or above {MAX_MEGAPIXELS} megapixels.")
    scale = 1 if images.dtype == np.uint8 else _scale(arrays, listing)
    places = []
    with Pack(scratch) as pack:
        for block in _blocks(arrays):
            if block.dtype != np.uint8:
                block = np.rint(block.astype(np.float32) * scale).clip(0, 255).astype(np.uint8)
            places += pack.add_pixels(as_pixels(block).tobytes(), shape)
    listing.items += [
        Item(f"{name}[{index}]", label, arrays.split, place)
        for index, (label, place) in enumerate(zip(labels, places, strict=True))
    ]


def _blocks(arrays: Arrays) -> Iterator[np.ndarray]:
    step = max(1, _BLOCK_BYTES // arrays.images()[0].nbytes)
    for start in range(0, len(arrays.images()), step):
        yield arrays.images()[start : start + step]


def _axes(name: str, shape: tuple[int, ...]) -> Callable[[np.ndarray], np.ndarray]:
    """What brings a block to [N, height, width, channels]."""
    if len(shape) == 3:
        return lambda block: block[..., None]
    if len(shape) == 2:
        side = math.isqrt(shape[1])
        if side * side == shape[1]:
            return lambda block: block.reshape(len(block), side, side, 1)
        doubt = "its rows are not square grey images, so their size and order are ambiguous"
    else:
        doubt = "neither its second axis nor its last can be the channels"
        for channels in ((1, 3), (2, 4)):
            first, last = shape[1] in channels, shape[3] in channels
            if first and last:
                doubt = "it is ambiguous whether the channels come first or last"
                break
            if first or last:
                return lambda block: np.moveaxis(block, 1 if first else 3, 3)
    raise InputError(
        f"{name} has the shape {shape}: {doubt}. Save it as [N, height, width, channels]."
    )


def _scale(arrays: Arrays, listing: Listing) -> float:
    """The factor that brings the values to 0-255."""
    ranges = np.array([(block.min(), block.max()) for block in _blocks(arrays)], float)
    low, high, dtype = ranges.min(), ranges.max(), arrays.images().dtype
    if np.isnan(high):
        raise InputError(f"{arrays.name} holds NaN, which is no pixel value.")
    if dtype.kind == "u" and dtype.itemsize == 2 and high > 255:
        return 255 / 65535
    if low < -_ROUNDING or high > 255 + _ROUNDING:
        raise InputError(
            f"The values of {arrays.name} run from {low:g} to {high:g}, so their scale is "
            "ambiguous. Save pixels as 0-255 or 0-1, before any normalisation."
        )
    if high <= 1 + _ROUNDING:
        return 255
    if high < _DIM:
        listing.findings.append(
            f"The values of {arrays.name} reach only {high:g}, so their scale is ambiguous. "
            "They are read as 0-255, which makes the images nearly black."
        )
    return 1


def _label_names(arrays: Arrays, number: int) -> list[str]:
    name, labels = arrays.name, arrays.labels
    if labels.ndim == 2 and len(labels) == number and labels.shape[1] > 1:
        if labels.dtype.kind not in "buif" or not _is_one_hot(labels):
            raise InputError(f"The labels of {name} have several columns, but are not one-hot.")
        labels = labels.argmax(1)
    if labels.size != number:
        raise InputError(f"{name} holds {number:,} images, but has {labels.size:,} labels.")
    labels = labels.ravel()
    if labels.dtype.kind in "SU":
        return [label.strip() for label in as_text(labels)]
    if labels.dtype.kind not in "buif" or not np.all(np.isfinite(labels) & (labels % 1 == 0)):
        raise InputError(f"The labels of {name} must be whole numbers, one-hot rows or text.")
    values, positions = np.unique(labels.astype(np.int64), return_inverse=True)
    if not arrays.classes:
        return values.astype(str).astype(object)[positions].tolist()
    if stray := [value for value in values if not 0 <= value < len(arrays.classes)]:
        raise InputError(f"{name} has the label {stray[0]}, but {len(arrays.classes)} class names.")
    return np.array(arrays.classes, object)[values][positions].tolist()


def _is_one_hot(labels: np.ndarray) -> bool:
    return bool(np.all((labels == 1).sum(1) == 1) and np.all((labels != 0).sum(1) == 1))


def as_text(values: np.ndarray | list) -> list[str]:
    return [
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
        for value in (values.ravel().tolist() if isinstance(values, np.ndarray) else values)
    ]
