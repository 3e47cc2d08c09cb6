import io
import struct
from contextlib import suppress

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from pixelgate.components.images import exif
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.images.transcode import transcode
from tests.fuzzing import damaged, fuzz
from tests.support import encode

SHAPE = ImageShape(40, 60, 3)
PHOTO = load_sample_image("china.jpg")
SMALL = np.asarray(Image.fromarray(PHOTO).resize((60, 40)))

graph = tf.function(Decoder(SHAPE, 1).decode, [tf.TensorSpec([None], tf.string)], autograph=False)


def decode(*files):
    return graph(files)[0].numpy().astype(int)


def exif_block(orientation, byte_order):
    block = Image.Exif()
    block.endian = byte_order
    block.update({0x010F: "maker", 0x0112: orientation})
    return block.tobytes()


def saved(image, image_format, **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("byte_order", "<>")
def test_orientation_matches_pillow(image_format, orientation, byte_order):
    file = encode(PHOTO[::2, ::2], image_format, exif=exif_block(orientation, byte_order))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).resize(
        (60, 40), Image.BILINEAR
    )
    assert np.abs(decode(file)[0] - expected).mean() < 2.5


def test_the_shortcut_for_plain_files_gives_the_same_pixels_and_hashes():
    files = [encode(image, kind) for kind in ("PNG", "JPEG") for image in (SMALL, SMALL[..., 0])]
    assert Decoder(SHAPE, 1).all_plain(tf.constant(files))
    plain, general = graph(files), graph([*files, encode(PHOTO)])
    np.testing.assert_array_equal(plain[0][0], SMALL)
    for quick, usual in zip(plain, general, strict=True):
        np.testing.assert_array_equal(quick, usual[:4])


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


def bmp(bits, rows, palette=b"", masks=(), top_down=False):
    """The kinds of BMP that Pillow reads but does not write."""
    stride = -(-len(rows[0]) // 4) * 4
    body = b"".join(bytes(row).ljust(stride, b"\0") for row in (rows if top_down else rows[::-1]))
    size, height = 108 if masks else 40, -40 if top_down else 40
    header = struct.pack("<IiiHHI20x", size, 60, height, 1, bits, 3 if masks else 0)
    header = (header + struct.pack(f"<{len(masks)}I", *masks)).ljust(size, b"\0") + palette
    return b"BM" + struct.pack("<8xI", 14 + len(header)) + header + body


PICTURE = Image.fromarray(SMALL)
PALETTED = PICTURE.quantize(50)
BGRA = np.dstack([SMALL[..., ::-1], SMALL[..., 0]]).reshape(40, -1)
OLD_FORMATS = {
    "BMP": saved(PICTURE, "BMP"),
    "palette BMP": saved(PALETTED, "BMP"),
    "1-bit BMP": saved(PICTURE.convert("1"), "BMP"),
    "4-bit BMP": bmp(4, SMALL[:, :30, 0], palette=bytes(range(0, 256, 4)), top_down=True),
    "32-bit BMP": bmp(32, BGRA),
    "BMP with alpha": bmp(32, BGRA, masks=(0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
    "GIF": saved(PALETTED, "GIF"),
    "transparent GIF": saved(PALETTED, "GIF", transparency=30, comment=b"!\xf9," * 200),
    "GIF with its own palette": saved(PALETTED, "GIF", transparency=9, include_color_table=True),
    "animated GIF": saved(
        PALETTED, "GIF", transparency=30, loop=0, save_all=True, append_images=[PALETTED.rotate(9)]
    ),
}


@pytest.mark.parametrize("kind", OLD_FORMATS)
def test_a_bmp_or_gif_sent_straight_to_the_graph_is_what_ingest_saw(kind):
    file = OLD_FORMATS[kind]
    np.testing.assert_array_equal(decode(file), decode(transcode(file)))


def test_a_bmp_that_the_graph_cannot_read_is_refused_and_not_misread():
    with pytest.raises(tf.errors.InvalidArgumentError, match="send it as PNG"):
        decode(bmp(16, BGRA[:, :120]))


orientation_of = tf.function(exif.read_orientation, [tf.TensorSpec([], tf.string)], autograph=False)


exif_blocks = damaged(*(exif_block(6, order)[6:] for order in "<>")) | st.binary(max_size=40)


@fuzz(400)
@given(exif_blocks)
def test_a_damaged_exif_block_still_gives_an_orientation(block):
    assert 1 <= orientation_of(b"\xff\xd8" + exif.JPEG_MARKER + block) <= 8


@fuzz(100)
@given(st.sampled_from(["JPEG", "PNG"]), exif_blocks)
def test_a_photo_with_a_damaged_exif_block_is_still_decoded(image_format, block):
    file = encode(SMALL, image_format, exif=exif.JPEG_MARKER + block)
    assert abs(decode(file).mean() - SMALL.mean()) < 2


@fuzz(300)
@given(damaged(*OLD_FORMATS.values()))
def test_a_damaged_bmp_or_gif_is_decoded_or_refused_and_nothing_else(file):
    # The second is a refusal that quotes the file's bytes. SessionModel turns it into the first.
    with suppress(tf.errors.InvalidArgumentError, UnicodeDecodeError):
        assert decode(file).shape == (1, *SHAPE)
