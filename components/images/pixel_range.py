"""The one scale on which a data set's 16-bit, 32-bit and float images are brought to 8 bits."""

import math
from collections.abc import Sequence

import numpy as np

from pixelgate.components.images.shape import PixelRange

UNIT, EIGHT_BITS, SIXTEEN_BITS = PixelRange(0, 1), PixelRange(0, 255), PixelRange(0, 65535)
OVERSHOOT = 0.25
"""The share by which resampling or glare may take floats past the ends of their scale."""

_USUAL = (UNIT, EIGHT_BITS, *(PixelRange(0, 2**bits - 1) for bits in (10, 12, 14)), SIXTEEN_BITS)
_NO_DATA = -9999
_STRAY_PIXELS, _STRAY_IMAGES = 0.001, 0.02
_LEAST_FILLED = 1 / 3
_MARGIN, _ROUNDING = 0.1, 0.02


def ends_of(values: np.ndarray) -> PixelRange | None:
    """An image's darkest and brightest values, but for padding and a few dead or hot pixels."""
    is_padding = (values == 0) | (values <= _NO_DATA) | (values == SIXTEEN_BITS.white)
    values = values[np.isfinite(values) & ~is_padding]
    return _trimmed(values, values, _STRAY_PIXELS) if values.size else None


def fitting_range(ends: Sequence[PixelRange]) -> PixelRange:
    """A usual scale where the images fill enough of one, or else a window around their values."""
    blacks, whites = np.array(ends).T
    black, white = _trimmed(blacks, whites, _STRAY_IMAGES)
    if black == white or 0 < black <= white / 2:
        black, white = sorted((0, white))
    usual = usual_range(PixelRange(black, white), _USUAL)
    if usual and white - black >= _LEAST_FILLED * usual.white:
        return usual
    margin = _MARGIN * (white - black)
    digits = 1 - math.floor(math.log10(margin))
    return PixelRange(round(black - margin, digits) if black else 0, round(white + margin, digits))


def usual_range(
    ends: PixelRange, among: Sequence[PixelRange] = (UNIT, EIGHT_BITS, SIXTEEN_BITS)
) -> PixelRange | None:
    """The first that holds these values."""
    if ends.black < -_MARGIN * max(ends.white, 1):
        return None
    for usual in among:
        if ends.white <= usual.white * (1 + (OVERSHOOT if usual == UNIT else _ROUNDING)):
            return usual
    return None


def stretched(values: np.ndarray, scale: PixelRange) -> np.ndarray:
    """As uint8. NaN becomes black."""
    levels = (values.astype(np.float32) - scale.black) * (255 / (scale.white - scale.black))
    return np.rint(np.fmin(np.fmax(levels, 0), 255)).astype(np.uint8)


def _trimmed(darks: np.ndarray, brights: np.ndarray, share: float) -> PixelRange:
    strays = int(share * darks.size) + (darks.size > 1 / _STRAY_IMAGES)
    black, white = np.partition(darks, strays)[strays], np.partition(brights, ~strays)[~strays]
    return PixelRange(float(black), float(white))
