"""The images in a request, as files."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image
from tensorflow.core.example.example_pb2 import Example

from pixelgate.components.images.blank import blank_png

_SUFFIXES = {b"\xff\xd8": ".jpg", b"\x89P": ".png", b"GI": ".gif", b"BM": ".bmp"}
_PROBE = blank_png()


def requested_files(key: str, values: np.ndarray) -> Iterator[bytes]:
    """Of a signature's input `key`, less the blank image with which our client tries a server."""
    for value in values:
        if key == "pixels":
            file = _as_png(value)
        elif key == "inputs":
            feature = Example.FromString(value).features.feature["image/encoded"]
            file = b"".join(feature.bytes_list.value)
        else:
            file = bytes(value)
        if file != _PROBE:
            yield file


def suffix_of(file: bytes) -> str:
    """Empty for a format that no signature takes."""
    return _SUFFIXES.get(file[:2], "")


def _as_png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, "PNG")
    return file.getvalue()
