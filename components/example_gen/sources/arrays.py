"""Images that arrive as arrays: works out their axes, scale and labels, a block at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.array_scale import common_scale
from pixelgate.components.example_gen.sources.item import Item, Listing, Pack, Place
from pixelgate.components.images import deep
from pixelgate.components.images.formats import MAX_MEGAPIXELS
from pixelgate.components.images.pixel_range import (
    OVERSHOOT,
    SIXTEEN_BITS,
    ends_of,
    fitting_range,
    stretched,
)
from pixelgate.components.images.shape import PixelRange

MAX_LOADED_BYTES = 2_000_000_000
"""For the formats that can only be loaded whole: MATLAB files and pickles."""

_BLOCK_BYTES = 16 << 20
_MEASURED = 100
_GLARE, _HOT_SHARE = 1 + OVERSHOOT, 0.001


class Arrays(NamedTuple):
    name: str
    images: Callable[[], np.ndarray]
    """Called for each block, so that the pages of a mapped file do not pile up in memory."""
    labels: np.ndarray
    split: str | None
    classes: Sequence[str] = ()
    """Names for integer labels."""


def add_arrays(
    listing: Listing, parts: Sequence[Arrays], scratch: Path, chosen: PixelRange | None = None
) -> None:
    """`parts` are all on one scale. `chosen` is the user's `images.pixel_range`."""
    labels = [_checked_labels(arrays) for arrays in parts]
    filled = [(arrays, names) for arrays, names in zip(parts, labels, strict=True) if names]
    ends = {a.name: _ends(a) for a, _ in filled if a.images().dtype != np.uint8}
    scale = None
    if ends and not chosen:
        scale = common_scale(ends, listing)
        if not scale and all(_fills_16_bits(a.images()) for a, _ in filled if a.name in ends):
            scale = SIXTEEN_BITS
    for arrays, names in filled:
        with Pack(scratch) as pack:
            as_pixels = _axes(arrays.name, arrays.images().shape)
            places = [p for block in _blocks(arrays) for p in _add(pack, as_pixels(block), scale)]
        listing.items += [
            Item(f"{arrays.name}[{index}]", label, arrays.split, place)
            for index, (label, place) in enumerate(zip(names, places, strict=True))
        ]


def _checked_labels(arrays: Arrays) -> list[str]:
    name, images = arrays.name, arrays.images()
    if images.dtype.kind not in "buif" or images.ndim not in (2, 3, 4):
        raise InputError(f"{name} holds {images.dtype} of shape {images.shape}: not images.")
    if labels := _label_names(arrays, len(images)):
        height, width, _ = _axes(name, images.shape)(images[:1]).shape[1:]
        if not 0 < height * width <= MAX_MEGAPIXELS * 1e6:
            raise InputError(
                f"The images of {name} are empty, or above {MAX_MEGAPIXELS} megapixels."
            )
    return labels


def _add(pack: Pack, block: np.ndarray, scale: PixelRange | None) -> list[Place]:
    """Without a scale, the images keep their values, as 16-bit files do."""
    if block.dtype != np.uint8:
        if scale is None:
            images = map(deep.reduced, block)
            return [pack.add(deep.pack(image, stretched(image, SIXTEEN_BITS))) for image in images]
        block = stretched(block, scale)
    return pack.add_pixels(block.tobytes(), block.shape[1:])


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


def _fills_16_bits(images: np.ndarray) -> bool:
    ends = [*filter(None, map(ends_of, images[:: len(images) // _MEASURED + 1]))]
    return bool(ends) and fitting_range(ends) == SIXTEEN_BITS


def _ends(arrays: Arrays) -> PixelRange:
    ends = np.array([(block.min(), block.max()) for block in _blocks(arrays)], float)
    if not np.isfinite(ends).all():
        raise InputError(f"{arrays.name} holds NaN or infinity, which is no pixel value.")
    is_glare = ends.max() > _GLARE and arrays.images().dtype.kind == "f" and _is_in_unit(arrays)
    return PixelRange(float(ends.min()), 1.0 if is_glare else float(ends.max()))


def _is_in_unit(arrays: Arrays) -> bool:
    """Whether its values are from 0 to 1, but for a few hot pixels."""
    return all(
        np.count_nonzero(block > _GLARE) <= _HOT_SHARE * np.count_nonzero(block)
        for block in _blocks(arrays)
    )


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
