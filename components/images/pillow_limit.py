"""Reads images past Pillow's limit on pixels, which is global, and so the host program's to set."""

import io
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from PIL import Image

_lifting_limit = threading.Lock()


def open_unlimited(data: bytes, formats: Sequence[str]) -> Image.Image:
    """Reads the header as `Image.open` does, but leaves the check of the size to the caller."""
    Image.init()
    for name in formats:
        reader, recognises = Image.OPEN[name]
        if recognises and recognises(data[:16]) is True:
            with suppress(SyntaxError):  # AVIF and HEIF files can begin alike.
                try:
                    return reader(io.BytesIO(data), "")
                except Image.DecompressionBombError:  # Pillow 13's WebP reader checks by itself.
                    with _limit_lifted():
                        return reader(io.BytesIO(data), "")
    raise Image.UnidentifiedImageError


def load_if_huge_tiff(image: Image.Image) -> None:
    """The TIFF reader checks again as it decodes, so the limit is lifted for just that long."""
    with _lifting_limit:
        limit = Image.MAX_IMAGE_PIXELS
    if image.format == "TIFF" and limit is not None and image.width * image.height > limit:
        with _limit_lifted():
            image.load()


@contextmanager
def _limit_lifted() -> Iterator[None]:
    with _lifting_limit:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit
