"""Chooses the shape and the pixel range at which images are read.

The served version's choices hold for as long as they suit the data, so that a few more files do not
make another kind of model.
"""

from collections.abc import Sequence
from operator import le
from typing import NamedTuple

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sample import Sample, take_sample
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, range_setting
from pixelgate.components.example_gen.sources.item import Item
from pixelgate.components.images.pixel_range import OVERSHOOT, SIXTEEN_BITS, UNIT, fitting_range
from pixelgate.components.images.shape import ImageShape, PixelRange

_SMALLEST_SIDE = 4
_PHOTO_SIZE = (224, 224)
_STRAY_SHARE = 0.05
_DIM_SHARE = 1 / 12
"""Of the pixel range. A 12-bit image among 16-bit ones reaches a sixteenth."""
_ENOUGH_COLOUR = 20
"""So many coloured images in the sample are no strays."""


class Reading(NamedTuple):
    shape: ImageShape
    pixel_range: PixelRange | None
    findings: list[str]


def choose_reading(
    items: Sequence[Item], options: ImageOptions, served: DataSummary | None = None
) -> Reading:
    was = served.shape if served else None
    was_grey = was is not None and was.channels == 1
    channels = options.channels or (3 if was and not was_grey else None)
    colour_to_find = _ENOUGH_COLOUR if was_grey else 1
    sample = take_sample(items, 0 if channels else colour_to_find)
    findings = []
    if not channels:
        channels = 3 if (_needs_colour(sample) if was_grey else sample.has_colour) else 1
        if channels == 1 and sample.has_colour:
            findings.append(
                "A few images have colour, and are read as grey like the served version's. "
                "To read colour: --set images.channels=3"
            )
    width, height = options.size or _usual_size(sample.sizes, was)
    pixel_range = options.pixel_range or (served.pixel_range if served else None)
    if pixel_range and not options.pixel_range:
        findings += _about_clipping(pixel_range, sample)
    if not pixel_range:
        pixel_range = _pixel_range(sample)
        findings += _about_dim_images(pixel_range, sample, may_stop=served is None)
    return Reading(ImageShape(height, width, channels), pixel_range, findings)


def _needs_colour(sample: Sample) -> bool:
    by_class = sample.coloured.values()
    is_in_a_class = any(2 * sum(coloured) > len(coloured) for coloured in by_class)
    return is_in_a_class or sum(map(sum, by_class)) >= _ENOUGH_COLOUR


def _usual_size(sizes: Sequence[tuple[int, int]], served: ImageShape | None) -> tuple[int, int]:
    if not sizes:
        return _PHOTO_SIZE
    quartiles = np.quantile(sizes, [0.25, 0.5, 0.75], 0, method="higher").tolist()
    smaller, usual, larger = (_as_read(*size) for size in quartiles)
    kept = (served.width, served.height) if served else usual
    is_typical = all(map(le, smaller, kept)) and all(map(le, kept, larger))
    return kept if is_typical and _as_read(*kept) == kept else usual


def _as_read(width: int, height: int) -> tuple[int, int]:
    if not ImageShape(height, width, 1).is_small:
        return _PHOTO_SIZE
    return max(width, _SMALLEST_SIDE), max(height, _SMALLEST_SIDE)


def _pixel_range(sample: Sample) -> PixelRange | None:
    """None where each file can go by its type: 16 bits that are filled, and floats up to 1."""
    if len(sample.ends) <= _STRAY_SHARE * min(len(sample.sizes), 100):
        return None
    fills_its_type = sample.whole_ends and fitting_range(sample.whole_ends) == SIXTEEN_BITS
    if fills_its_type and (not sample.other_ends or fitting_range(sample.other_ends) == UNIT):
        return None
    return fitting_range(sample.ends)


def _about_dim_images(chosen: PixelRange | None, sample: Sample, may_stop: bool) -> list[str]:
    """One range cannot suit the files of two cameras of different depth."""
    scale, ends = (chosen, sample.ends) if chosen else (SIXTEEN_BITS, sample.whole_ends)
    dim = [e for e in ends if 0 < e.white < _DIM_SHARE * scale.white] if scale.black == 0 else []
    if len(dim) <= _STRAY_SHARE * len(ends):
        return []
    theirs = fitting_range(dim)
    problem = (
        f"About {len(dim) / len(ends):.0%} of the images of more than 8 bits lie in {theirs}, and "
        f"are nearly black on the scale of {scale}. If they were saved on two scales, save them "
        "on one."
    )
    if may_stop and len(ends) > len(dim) >= len(ends) / 2:
        readings = {scale: "If they are that dark", theirs: "To clip the brighter images"}
        raise AmbiguousError(problem, {range_setting(r): why for r, why in readings.items()})
    return [problem]


def _about_clipping(kept: PixelRange, sample: Sample) -> list[str]:
    slack = OVERSHOOT * (kept.white - kept.black)
    clipped = sum(e.black < kept.black - slack or e.white > kept.white + slack for e in sample.ends)
    if clipped <= _STRAY_SHARE * len(sample.ends):
        return []
    fitting = fitting_range(sample.ends)
    return [
        f"About {clipped / len(sample.ends):.0%} of the images go beyond the served version's "
        f"pixel range, {kept}, and are clipped. To change it: {range_setting(fitting)}"
    ]
