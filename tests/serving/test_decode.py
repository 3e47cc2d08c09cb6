import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from pixelgate.components.serving.decode import Decoder
from pixelgate.components.serving.model_info import ImageShape
from tests.support import encode

SHAPE = ImageShape(40, 60, 3)
PHOTO = load_sample_image("china.jpg")
SMALL = np.asarray(Image.fromarray(PHOTO).resize((60, 40)))

graph = tf.function(Decoder(SHAPE, 1).decode, [tf.TensorSpec([None], tf.string)], autograph=False)


def decode(*files):
    return graph(files)[0].numpy().astype(int)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("byte_order", "<>")
def test_orientation_matches_pillow(image_format, orientation, byte_order):
    exif = Image.Exif()
    exif.endian = byte_order
    exif.update({0x010F: "maker", 0x0112: orientation})
    file = encode(PHOTO[::2, ::2], image_format, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).resize(
        (60, 40), Image.BILINEAR
    )
    assert np.abs(decode(file)[0] - expected).mean() < 2.5


def test_the_shortcut_for_plain_pngs_gives_the_same_pixels_and_hashes():
    files = [encode(SMALL), encode(SMALL[..., 0])]
    plain, general = graph(files), graph([*files, encode(PHOTO)])
    np.testing.assert_array_equal(plain[0][0], SMALL)
    for quick, usual in zip(plain, general, strict=True):
        np.testing.assert_array_equal(quick, usual[:2])


def test_black_on_transparent_is_black_on_white():
    drawing = np.dstack([np.zeros_like(SMALL), SMALL[..., 0]])
    np.testing.assert_array_equal(decode(encode(drawing))[0, ..., 0], 255 - SMALL[..., 0])


@pytest.mark.parametrize("file", [b"", b"hello", encode(PHOTO, "JPEG")[:2000], encode(SMALL)[:300]])
def test_a_file_that_is_no_whole_image_is_refused(file):
    with pytest.raises(tf.errors.InvalidArgumentError):
        decode(file)


@pytest.mark.parametrize("image_format", ["PNG", "GIF", "BMP"])
def test_an_image_past_the_limit_is_refused_from_its_header(image_format):
    header = encode(np.zeros((1000, 1001), np.uint8), image_format)[:100]
    with pytest.raises(tf.errors.InvalidArgumentError, match="larger than 1 megapixels"):
        decode(header)
