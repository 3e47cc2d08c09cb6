"""Brings every format that we accept to one that the in-graph decoder reads faithfully."""

import io
import math

import numpy as np
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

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

register_heif_opener()


def open_image(data: bytes) -> Image.Image:
    """Reads the header only."""
    try:
        image = open_unlimited(data, _FORMATS)
    except Exception:  # Each of Pillow's readers fails in its own way.
        raise UnreadableImageError(why_not_an_image(data)) from None
    if image.width * image.height > MAX_MEGAPIXELS * 1_000_000:
        raise UnreadableImageError(f"larger than {MAX_MEGAPIXELS} megapixels")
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
    """JPEG and PNG pass through; anything else, and what is huge, becomes an upright PNG."""
    if suits_graph(data):
        return data
    image = open_image(data)
    kind, png = image.format, io.BytesIO()
    try:
        if kind in ("JPEG", "MPO"):
            image.draft(None, (image.width // 2, image.height // 2))
        load_if_huge_tiff(image)
        ImageOps.exif_transpose(image, in_place=True)
        image = _to_eight_bits(image)
        while image.width * image.height > _GRAPH_PIXELS:
            image = image.reduce(2)
        image.save(png, "PNG", compress_level=1, icc_profile=None)
    except UnreadableImageError:
        raise
    except Exception as error:  # Each of Pillow's codecs fails in its own way.
        raise UnreadableImageError(f"damaged {kind} image: {error}") from None
    return png.getvalue()


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips instead of scaling."""
    if image.mode.startswith("I;16"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        values = np.asarray(image)
        low, high = values.min(), values.max()
        white = next((white for white in (1, 255, 65535) if low >= 0 and high <= white), None)
        if white is None:
            raise UnreadableImageError(f"its values, {low:g} to {high:g}, have no usual scale")
        return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return image if image.mode == mode else image.convert(mode)
