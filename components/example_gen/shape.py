"""Chooses the model's input shape from a sample of the images."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import median_high

import numpy as np
from PIL import Image, ImageChops, ImageOps

from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.item import Place, read_places
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.images.transcode import UnreadableImageError, open_image

_SAMPLE = 200
_SMALLEST_SIDE = 4
_PHOTO_SIZE = (224, 224)
# JPEG leaves a trace of colour in a grey picture.
_GREY_TOLERANCE = 4


def choose_shape(places: Sequence[Place], options: ImageOptions) -> ImageShape:
    sizes, coloured = [], False
    sample = places[:: max(1, len(places) // _SAMPLE)]
    for place, data in zip(sample, read_places(sample), strict=True):
        with suppress(Exception):  # Whatever is wrong with an image, decoding reports it.
            image = _open(place, data)
            small = ImageShape(image.height, image.width, 1).is_small
            sizes.append(ImageOps.exif_transpose(image).size if small else image.size)
            coloured = coloured or (options.channels is None and _has_colour(image))
    width, height = options.size or _usual_size(sizes)
    return ImageShape(height, width, options.channels or (3 if coloured else 1))


def _open(place: Place, data: bytes | UnreadableImageError) -> Image.Image:
    if isinstance(data, UnreadableImageError):
        raise data
    if not place.shape:
        return open_image(data)
    height, width, channels = place.shape
    return Image.frombytes(("L", "LA", "RGB", "RGBA")[channels - 1], (width, height), data)


def _has_colour(image: Image.Image) -> bool:
    if Image.getmodebase(image.mode) == "L":
        return False
    image.draft("RGB", _PHOTO_SIZE)
    red, green, blue = image.convert("RGB").split()
    differences = [ImageChops.difference(green, other) for other in (red, blue)]
    return any(np.asarray(difference).max() > _GREY_TOLERANCE for difference in differences)


def _usual_size(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    width, height = map(median_high, zip(*sizes, strict=True)) if sizes else _PHOTO_SIZE
    if not ImageShape(height, width, 1).is_small:
        return _PHOTO_SIZE
    return max(width, _SMALLEST_SIDE), max(height, _SMALLEST_SIDE)
