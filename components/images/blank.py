"""An image that every model answers, to tell a broken model from a bad file."""

import io

from PIL import Image


def blank_png() -> bytes:
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG")
    return file.getvalue()
