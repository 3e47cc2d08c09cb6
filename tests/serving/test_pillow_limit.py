"""Pillow's limit on pixels belongs to the program that imports us."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from pixelgate.components.images.transcode import transcode
from tests.support import encode


def test_touching_the_client_leaves_the_limit_alone():
    program = (
        "from PIL import Image; before = Image.MAX_IMAGE_PIXELS\n"
        "import pixelgate; pixelgate.Client\n"
        "assert Image.MAX_IMAGE_PIXELS == before"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.filterwarnings("error::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("kind", ["BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_an_image_past_the_hosts_limit_is_read_and_the_limit_stays(kind, monkeypatch):
    file = encode(np.full((64, 64, 3), 200, np.uint8), kind)
    with monkeypatch.context() as patch:
        patch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
        png = transcode(file)
        assert Image.MAX_IMAGE_PIXELS == 100
    assert Image.open(io.BytesIO(png)).size == (64, 64)
