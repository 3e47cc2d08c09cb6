"""Images of more than 8 bits: their values as saved, and a file that takes those to the graph.

Only the model knows its pixel range, and TensorFlow reads no TIFF. So such an image travels as a
PNG on its usual scale, for a model without a range, and then its values as floats, their shape, and
a mark.
"""

import io
import re
import struct

import numpy as np
from PIL import Image, ImageFile

from pixelgate.components.images.pixel_range import UNIT, ends_of, stretched, usual_range

MARK = b"PXGFLT01"
SHAPE_FIELD = struct.Struct("<3i")
"""Height, width and channels."""

_MOST_PIXELS = 2048 * 2048
_SIXTEEN_BIT_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")
_GREY_WITH_ALPHA = "LA;16B"


def is_deep(image: Image.Image) -> bool:
    """Of an image that is not loaded yet."""
    is_grey = image.mode.startswith(("I", "F")) or is_grey_with_alpha(image)
    return is_grey or bool(_SIXTEEN_BIT_COLOUR.match(_raw_mode(image)))


def is_grey_with_alpha(image: Image.Image) -> bool:
    return _raw_mode(image) == _GREY_WITH_ALPHA


def expose_a_deep_ppm(image: Image.Image) -> None:
    """Pillow's own decoder rounds 16-bit colour to 8 bits, though the file holds bare values."""
    tiles = getattr(image, "tile", [])
    if tiles and (tiles[0].codec_name, tiles[0].args) == ("ppm", ("RGB", 65535)):
        tiles[0] = tiles[0]._replace(codec_name="raw", args="RGB;16B")


def with_bytes_swapped(image: Image.Image) -> Image.Image:
    """Of 16-bit colour, Pillow keeps the top bytes. Told the other order, it keeps the low ones."""
    layout = _raw_mode(image)
    return read_as(image, layout[:-1] + ("L" if layout.endswith("B") else "B"))


def read_as(image: Image.Image, layout: str) -> Image.Image:
    assert isinstance(image, ImageFile.ImageFile)
    image.tile = [
        tile._replace(args=(layout, *tile.args[1:]) if isinstance(tile.args, tuple) else layout)
        for tile in image.tile
    ]
    return image


def on_its_usual_scale(values: np.ndarray) -> np.ndarray | None:
    """As uint8, where nothing else is known of the image. None if its values fit no scale."""
    if values.dtype.kind == "u" and values.itemsize == 2:
        return (values >> 8).astype(np.uint8)
    scale = usual_range(ends_of(values) or UNIT)
    return stretched(values, scale) if scale else None


def reduced(values: np.ndarray) -> np.ndarray:
    """No model takes more pixels, and as floats they would make too large a request."""
    while values.shape[0] * values.shape[1] > _MOST_PIXELS:
        planes = (Image.fromarray(plane.astype(np.float32)) for plane in np.moveaxis(values, 2, 0))
        values = np.dstack([np.asarray(plane.reduce(2)) for plane in planes]).astype(values.dtype)
    return values


def as_png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def pack(values: np.ndarray, eight_bits: np.ndarray | None) -> bytes:
    """Both are [height, width, channels]."""
    png = b"" if eight_bits is None else as_png(eight_bits)
    return b"".join([png, values.astype("<f4").tobytes(), SHAPE_FIELD.pack(*values.shape), MARK])


def unpack(file: bytes) -> np.ndarray:
    end = len(file) - len(MARK) - SHAPE_FIELD.size
    shape = SHAPE_FIELD.unpack_from(file, end)
    return np.frombuffer(file[end - 4 * np.prod(shape) : end], "<f4").reshape(shape)


def _raw_mode(image: Image.Image) -> str:
    tiles = getattr(image, "tile", None)
    arguments = tiles[0].args if tiles else None
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)
