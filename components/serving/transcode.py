"""Brings every format that we accept to one that the in-graph decoder reads faithfully."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from pixelgate.components.serving.formats import (
    JPEG_SIGNATURE,
    MAX_MEGAPIXELS,
    PNG_SIGNATURE,
    UnreadableImageError,
)

# Named, because some of Pillow's other readers run outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 1_000_000


def open_image(data: bytes) -> Image.Image:
    """Reads the header only."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            return Image.open(io.BytesIO(data), formats=_FORMATS)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError):
        raise UnreadableImageError(f"larger than {MAX_MEGAPIXELS} megapixels") from None
    except (UnidentifiedImageError, OSError, ValueError):
        raise UnreadableImageError("not an image" if data else "the file is empty") from None


def transcode(data: bytes) -> bytes:
    """JPEG and PNG pass through untouched; anything else becomes an upright PNG."""
    if data.startswith((JPEG_SIGNATURE, PNG_SIGNATURE)):
        return data
    image = open_image(data)
    png = io.BytesIO()
    try:
        _to_eight_bits(ImageOps.exif_transpose(image)).save(png, "PNG", compress_level=1)
    except Exception as error:  # Each of Pillow's codecs fails in its own way.
        raise UnreadableImageError(f"damaged {image.format} image: {error}") from None
    return png.getvalue()


def _to_eight_bits(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips instead of scaling.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGBA" if image.has_transparency_data else "RGB")
