"""Chooses the model's input shape from a sample of the images."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import median_high

import numpy as np
from PIL import ImageOps

from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.item import Item
from pixelgate.components.serving.model_info import ImageShape
from pixelgate.components.serving.transcode import UnreadableImageError, open_image

_SAMPLE = 200
_LARGEST_KEPT_AREA = 96 * 96
_SMALLEST_SIDE = 4
_PHOTO_SIZE = (224, 224)
# JPEG leaves a trace of colour in a grey picture.
_GREY_TOLERANCE = 4


def choose_shape(items: Sequence[Item], options: ImageOptions) -> ImageShape:
    sizes, coloured = [], False
    for item in items[:: max(1, len(items) // _SAMPLE)]:
        with suppress(UnreadableImageError, OSError, ValueError, SyntaxError):  # Reported later.
            image = open_image(item.read())
            small = image.width * image.height <= _LARGEST_KEPT_AREA
            sizes.append(ImageOps.exif_transpose(image).size if small else image.size)
            if not coloured and options.channels is None:
                image.draft("RGB", _PHOTO_SIZE)
                rgb = np.asarray(image.convert("RGB"))
                coloured = bool(np.ptp(rgb, axis=-1).max() > _GREY_TOLERANCE)
    width, height = options.size or _usual_size(sizes)
    return ImageShape(height, width, options.channels or (3 if coloured else 1))


def _usual_size(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    width, height = map(median_high, zip(*sizes, strict=True)) if sizes else _PHOTO_SIZE
    if width * height > _LARGEST_KEPT_AREA:
        return _PHOTO_SIZE
    return max(width, _SMALLEST_SIDE), max(height, _SMALLEST_SIDE)
