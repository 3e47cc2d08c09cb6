"""A look at some of the images, which settles the data's size, channels and pixel range."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageChops, ImageOps

from pixelgate.components.example_gen.sources.item import Item, read_places
from pixelgate.components.images import deep
from pixelgate.components.images.pixel_range import ends_of
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.images.transcode import open_image, values_as_saved

_OF_ALL, _OF_EACH_CLASS = 400, 3
_MOST_MEASURED, _MEASURED_SIDE = 100, 256
_DRAFT_SIZE = (224, 224)
# JPEG leaves a trace of colour in a grey picture.
_GREY_TOLERANCE = 4


@dataclass
class Sample:
    sizes: list[tuple[int, int]] = field(default_factory=list)
    coloured: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))
    """By class, for each image that was looked at."""
    whole_ends: list[PixelRange] = field(default_factory=list)
    """Of the 16-bit images."""
    other_ends: list[PixelRange] = field(default_factory=list)
    """Of the signed, 32-bit and float images."""

    @property
    def has_colour(self) -> bool:
        return any(map(any, self.coloured.values()))

    @property
    def ends(self) -> list[PixelRange]:
        return self.whole_ends + self.other_ends


def take_sample(items: Sequence[Item], enough_colour: int) -> Sample:
    """Telling colour from grey takes decoding, which ends after `enough_colour` coloured images."""
    sample, chosen = Sample(), _choose(items)
    for item, data in zip(chosen, read_places(item.place for item in chosen), strict=True):
        with suppress(Exception):  # Whatever is wrong with an image, decoding reports it.
            if not isinstance(data, bytes):
                continue
            image = _bare(data, *item.place.shape) if item.place.shape else open_image(data)
            is_deep = deep.is_deep(image) or data.endswith(deep.MARK)
            is_small = ImageShape(image.height, image.width, 1).is_small
            sample.sizes.append(ImageOps.exif_transpose(image).size if is_small else image.size)
            is_measured = is_deep and len(sample.ends) < _MOST_MEASURED
            values = _measure(sample, data) if is_measured else None
            if enough_colour and (is_measured or not is_deep):
                has_colour = _has_colour(image) if values is None else (np.ptp(values, 2) > 0).any()
                sample.coloured[item.label].append(bool(has_colour))
                enough_colour -= bool(has_colour)
    return sample


def _choose(items: Sequence[Item]) -> list[Item]:
    """By a hash of the name, so that one more file displaces at most one. Each class leads."""
    hashes = [zlib.crc32(item.name.encode(errors="backslashreplace")) for item in items]
    by_class = defaultdict(list)
    for row, item in enumerate(items):
        by_class[item.label].append(row)
    rows = []
    for of_class in by_class.values():
        rows += heapq.nsmallest(_OF_EACH_CLASS, of_class, hashes.__getitem__)
    rows += heapq.nsmallest(_OF_ALL, range(len(items)), hashes.__getitem__)
    return [items[row] for row in dict.fromkeys(rows)]


def _bare(data: bytes, height: int, width: int, channels: int) -> Image.Image:
    return Image.frombytes(("L", "LA", "RGB", "RGBA")[channels - 1], (width, height), data)


def _measure(sample: Sample, data: bytes) -> np.ndarray:
    values = deep.unpack(data) if data.endswith(deep.MARK) else values_as_saved(data)
    step = max(1, min(values.shape[:2]) // _MEASURED_SIDE)
    values = values[::step, ::step]
    if ends := ends_of(values):
        (sample.whole_ends if values.dtype.kind == "u" else sample.other_ends).append(ends)
    return values


def _has_colour(image: Image.Image) -> bool:
    if Image.getmodebase(image.mode) == "L":
        return False
    image.draft("RGB", _DRAFT_SIZE)
    red, green, blue = image.convert("RGB").split()
    differences = [ImageChops.difference(green, other) for other in (red, blue)]
    return any(np.asarray(difference).max() > _GREY_TOLERANCE for difference in differences)
