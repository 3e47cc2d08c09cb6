"""Decides, once for all the arrays of a source, which of their values are black and white."""

from collections.abc import Mapping

from pixelgate.components.example_gen.sources.doubts import AmbiguousError, range_setting
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.images.pixel_range import EIGHT_BITS, UNIT, usual_range
from pixelgate.components.images.shape import PixelRange

_DIM = 32


def common_scale(ends: Mapping[str, PixelRange], listing: Listing) -> PixelRange | None:
    """`ends` has each array's lowest and highest value. None if they are deeper than 8 bits."""
    dimmest = min(ends, key=lambda name: ends[name].white)
    brightest = max(ends, key=lambda name: ends[name].white)
    lowest = min(ends, key=lambda name: ends[name].black)
    whole = PixelRange(ends[lowest].black, ends[brightest].white)
    scale = usual_range(whole, (UNIT, EIGHT_BITS))
    as_they_are = {range_setting(whole): "To keep them"}
    if whole.black < 0 and not scale:
        raise AmbiguousError(
            f"The values of {lowest} run from {ends[lowest]}, so their scale is ambiguous. "
            "Save pixels as 0-255 or 0-1, before any normalisation.",
            as_they_are,
        )
    if whole.white >= _DIM and usual_range(ends[dimmest]) == UNIT and ends[dimmest].white:
        raise AmbiguousError(
            f"The values of {dimmest} reach {ends[dimmest].white:g}, and those of {brightest} "
            f"{whole.white:g}. Save them on one scale.",
            as_they_are,
        )
    if scale == EIGHT_BITS and whole.white < _DIM:
        listing.findings.append(
            f"The values of {brightest} reach only {whole.white:g}, so their scale is ambiguous. "
            "They are read as 0-255, which makes the images nearly black. To stretch them: "
            + range_setting(whole)
        )
    return scale
