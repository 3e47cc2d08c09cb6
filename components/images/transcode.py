"""Brings every format that we accept to one that the in-graph decoder reads faithfully."""

import io
import math
from contextlib import suppress
from itertools import islice

import numpy as np
from PIL import Image, ImageOps, ImageSequence
from pillow_heif import register_heif_opener

from pixelgate.components.images import deep
from pixelgate.components.images.formats import (
    GRAPH_MEGAPIXELS,
    JPEG_SIGNATURE,
    MAX_MEGAPIXELS,
    PNG_SIGNATURE,
    UnreadableImageError,
    why_not_an_image,
)
from pixelgate.components.images.pillow_limit import load_if_huge_tiff, open_unlimited

# Named, because some of Pillow's other readers run outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "PPM", "JPEG2000")
_GRAPH_PIXELS = GRAPH_MEGAPIXELS * 1_000_000
_SHORTEST_HUGE_JPEG = _GRAPH_PIXELS // 64 // 8  # At one bit for each block of 8 by 8.
_MOST_PAGES_SEEN = 8

register_heif_opener()


def open_image(data: bytes) -> Image.Image:
    """Reads the header only."""
    try:
        image = open_unlimited(data, _FORMATS)
    except Exception:  # Each of Pillow's readers fails in its own way.
        raise UnreadableImageError(why_not_an_image(data)) from None
    if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
        raise UnreadableImageError(f"larger than {MAX_MEGAPIXELS} megapixels")
    deep.expose_a_deep_ppm(image)
    return image


def pixels_to_decode(data: bytes) -> int:
    """From the header. A JPEG counts only if it is progressive: others shrink as they decode."""
    if data.startswith(JPEG_SIGNATURE):
        if len(data) < _SHORTEST_HUGE_JPEG:
            return 0
        image = open_image(data)
        return image.width * image.height if image.info.get("progressive") else 0
    if data.startswith(PNG_SIGNATURE):
        return int.from_bytes(data[16:20], "big") * int.from_bytes(data[20:24], "big")
    return math.prod(open_image(data).size)


def suits_graph(data: bytes) -> bool:
    return (
        data.startswith((JPEG_SIGNATURE, PNG_SIGNATURE)) and pixels_to_decode(data) <= _GRAPH_PIXELS
    )


def transcode(data: bytes) -> bytes:
    """JPEG and PNG pass through; anything else, and what is huge, becomes an upright PNG.

    What has more than 8 bits keeps its values, since only the model knows their range.
    """
    if suits_graph(data):
        return data
    image = open_image(data)
    kind, png = image.format, io.BytesIO()
    try:
        if kind in ("JPEG", "MPO"):
            image.draft(None, (image.width // 2, image.height // 2))
        if kind == "TIFF":
            _refuse_several_pages(open_image(data))
        if deep.is_deep(image):
            return _deep_file(values_as_saved(data))
        load_if_huge_tiff(image)
        ImageOps.exif_transpose(image, in_place=True)
        image = _as_png_mode(image)
        while image.width * image.height > _GRAPH_PIXELS:
            image = image.reduce(2)
        image.save(png, "PNG", compress_level=1, icc_profile=None)
    except UnreadableImageError:
        raise
    except Exception as error:  # Each of Pillow's codecs fails in its own way.
        raise UnreadableImageError(f"damaged {kind} image: {error}") from None
    return png.getvalue()


def values_as_saved(data: bytes) -> np.ndarray:
    """Of an image of more than 8 bits: [height, width, 1 or 3], upright."""
    image = open_image(data)
    if image.mode.startswith(("I", "F")):
        return _upright(image)[..., None]
    if deep.is_grey_with_alpha(image):  # Its four bytes can pass for four channels.
        channels = _upright(deep.read_as(image, "RGBA")).astype(np.uint16)
        return channels[..., :1] << 8 | channels[..., 1:2]
    low_bytes = deep.with_bytes_swapped(open_image(data))
    return _upright(image)[..., :3].astype(np.uint16) << 8 | _upright(low_bytes)[..., :3]


def _upright(image: Image.Image) -> np.ndarray:
    load_if_huge_tiff(image)
    return np.asarray(ImageOps.exif_transpose(image))


def _deep_file(values: np.ndarray) -> bytes:
    is_grey_16 = values.dtype.kind == "u" and values.shape[2] == 1
    if is_grey_16 and values.size <= _GRAPH_PIXELS:
        return deep.as_png(values.astype(np.uint16))
    values = deep.reduced(values)
    return deep.pack(values, deep.on_its_usual_scale(values))


def _refuse_several_pages(image: Image.Image) -> None:
    """A thumbnail, or a level of a pyramid, is no page of its own."""
    half = image.width * image.height / 2
    areas = []
    with suppress(Exception):  # What follows the first page may be in a form that is not read.
        for page in islice(ImageSequence.Iterator(image), 1, _MOST_PAGES_SEEN):
            areas.append(page.width * page.height)
    if any(area > half for area in areas):
        raise UnreadableImageError("a TIFF of several pages; save each page as a file")


def _as_png_mode(image: Image.Image) -> Image.Image:
    mode = "L" if image.mode in ("1", "L") else "RGB"
    if image.has_transparency_data:
        mode = "RGBA"
    return image if image.mode == mode else image.convert(mode)
