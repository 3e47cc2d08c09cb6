"""Images of more than 8 bits are read on one scale, in ingest and in the exported model."""

import struct
from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import pixelgate
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.shape import choose_reading
from pixelgate.components.example_gen.sources.item import read_places
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.pixel_range import ends_of, fitting_range, stretched
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.images.transcode import transcode
from pixelgate.components.model.session import SessionModel
from pixelgate.components.registry.ledger import Ledger
from tests.example_gen.files import colour_images, write
from tests.support import CLASSES, digits, encode, quick_config

COLOUR = colour_images(30)
GREY = COLOUR[..., 0]
TWELVE_BITS = PixelRange(0, 4095)


def sixteen_bit_png(values):
    return tf.io.encode_png(values.astype("u2")).numpy()


def colour_tiff(values, order):
    """16-bit RGB, which Pillow cannot write."""
    height, width, _ = values.shape
    data = values.astype(f"{order}u2").tobytes()
    tags = {256: width, 257: height, 258: 16, 262: 2, 273: 8, 277: 3, 279: len(data)}
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(data))
    entries = [struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items()]
    return b"".join([head, data, struct.pack(f"{order}H", len(tags)), *entries, bytes(4)])


def colour_ppm(values):
    return b"P6 %d %d 65535\n" % values.shape[1::-1] + values.astype(">u2").tobytes()


def glare(image):
    values = image / np.float32(255)
    values[0, 0] = 1.02 if image[0, 0] % 2 else 0
    return values


def with_dead_and_hot_pixels(values):
    values[0, :2] = 1, 65535
    return values


COPIES = {
    "10-bit PNG": (lambda i: encode(i.astype("u2") * 4), (0, 1023)),
    "12-bit TIFF": (lambda i: encode(i.astype("u2") * 16, "TIFF"), (0, 4095)),
    "12-bit PGM": (lambda i: encode(i.astype("u2") * 16, "PPM"), (0, 4095)),
    "12-bit PPM": (lambda i: colour_ppm(np.dstack([i.astype("u2") * 16] * 3)), (0, 4095)),
    "12 bits with alpha": (
        lambda i: sixteen_bit_png(np.dstack([i.astype("u2") * 16, np.full(i.shape, 65535)])),
        (0, 4095),
    ),
    "16-bit JPEG 2000": (lambda i: encode(i.astype("u2") * 257, "JPEG2000"), None),
    "thermal": (lambda i: encode(with_dead_and_hot_pixels(i + np.uint16(29000))), (28974, 29280)),
    "glare": (lambda i: encode(glare(i), "TIFF"), (0, 1)),
    "signed": (lambda i: encode(i.astype("i4") * 8 - 1001, "TIFF"), (-1200, 1240)),
}


def pixels_by_name(ingested):
    keys = "image/name", "image/pixels"
    return dict(row for split in ingested.summary.counts for row in ingested.rows(split, *keys))


def folders(root, files):
    return write(root, {f"{n % 2}/{n}.tif": file for n, file in enumerate(files)})


@pytest.mark.parametrize("copy", COPIES)
def test_a_deep_copy_shows_what_the_eight_bits_do(copy, read, tmp_path):
    save, expected = COPIES[copy]
    found = read(folders(tmp_path, map(save, GREY)))
    assert found.summary.pixel_range == (expected and pytest.approx(expected, abs=1))
    by_name = pixels_by_name(found)
    pixels = np.array([by_name[f"{n % 2}/{n}.tif".encode()][1:, :, 0] for n in range(len(GREY))])
    assert np.corrcoef(pixels.ravel(), GREY[:, 1:].ravel())[0, 1] > 0.9999
    assert np.ptp(pixels) > 200


@cache
def graph(pixel_range):
    decoder = Decoder(ImageShape(32, 32, 3), 1, pixel_range)
    return tf.function(decoder.decode, [tf.TensorSpec([None], tf.string)], autograph=False)


def decode(pixel_range, *files):
    return graph(pixel_range)([*map(transcode, files)])[0].numpy()


def test_sixteen_bit_colour_keeps_its_low_bytes_and_eight_bits_stay_as_they_are():
    values = np.rint(COLOUR[0] * (4095 / 255))
    files = sixteen_bit_png(values), colour_tiff(values, "<"), colour_tiff(values, ">")
    np.testing.assert_array_equal(decode(TWELVE_BITS, *files, encode(COLOUR[0])), [COLOUR[0]] * 4)
    np.testing.assert_array_equal(decode(None, *files), [values.astype("u2") >> 8] * 3)


def test_without_a_range_one_bright_pixel_changes_no_other():
    values = GREY[0] / np.float32(255)
    values[0, :2] = 1.02, np.nan
    np.testing.assert_array_equal(decode(None, encode(values, "TIFF"))[0, 1:, :, 0], GREY[0, 1:])


@pytest.mark.parametrize(
    ("pixel_range", "values", "message"),
    [
        (TWELVE_BITS, GREY[0].astype("u2") * 257, "another scale than 0 to 4095"),
        (TWELVE_BITS, GREY[0] / np.float32(255), "another scale than 0 to 4095"),
        (None, GREY[0] - np.float32(128), "no usual scale"),
    ],
)
def test_an_image_on_another_scale_is_refused(pixel_range, values, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        decode(pixel_range, encode(values, "TIFF"))


@given(offset=st.floats(-3000, 60_000), step=st.floats(0.01, 200), hot=st.floats(-1e6, 1e6))
def test_any_scale_keeps_its_contrast(offset, step, hot):
    images = offset + step * GREY[:5].astype(float)
    images[:, 0, 0] = hot
    scale = fitting_range([*map(ends_of, images)])
    assert len(np.unique(stretched(images, scale))) >= 256 / 6


def test_arrays_share_one_scale(read, tmp_path):
    bright, dark, labels = GREY.astype("u2") * 16, GREY[:6].astype("u2"), np.arange(30) % 2
    np.savez(tmp_path / "a.npz", x_train=bright, y_train=labels, x_test=dark, y_test=labels[:6])
    found = read(tmp_path)
    assert found.summary.pixel_range == TWELVE_BITS
    assert {int(pixels.max()) for (pixels,) in found.rows("test", "image/pixels")} == {16}

    np.savez(tmp_path / "a.npz", x_train=GREY / 255, y_train=labels, x_test=dark, y_test=labels[:6])
    with pytest.raises(InputError, match="Save them on one scale"):
        read(tmp_path)


def test_one_hot_pixel_does_not_darken_an_array(listed, tmp_path):
    images = GREY / 255
    images[0, 0, 0] = 40
    np.savez(tmp_path / "a.npz", x=images, y=np.arange(30) % 2)
    assert list(read_places([listed(tmp_path).items[1].place])) == [GREY[1].tobytes()]


def test_files_on_two_scales_do_not_turn_black_in_silence(listed, tmp_path):
    def choose(dim):
        files = (encode(i.astype("u2") * (4 if n < dim else 257)) for n, i in enumerate(GREY))
        return choose_reading(listed(folders(tmp_path, files)).items, ImageOptions())

    assert "About 20% of the images of more than 8 bits lie in 0 to 1023" in choose(6).findings[0]
    with pytest.raises(InputError, match=r"--set images\.pixel_range=0,65535"):
        choose(24)


@pytest.mark.parametrize(("kind", "no_data"), [("f4", np.nan), ("u2", 65535)])
def test_areas_without_data_settle_neither_range_nor_colour(kind, no_data, listed, tmp_path):
    images = GREY.astype(kind) * 4
    images[:, :3] = no_data
    items = listed(folders(tmp_path, [encode(image, "TIFF") for image in images])).items
    reading = choose_reading(items, ImageOptions())
    assert (reading.pixel_range, reading.shape.channels) == ((0, 1023), 1)


def test_a_shallower_test_array_does_not_turn_black_in_silence(listed, tmp_path):
    values, labels = GREY.astype("u2"), np.arange(len(GREY)) % 2
    arrays = {"x_train": values * 257, "x_test": values[:10] * 16}
    np.savez(tmp_path / "a.npz", **arrays, y_train=labels, y_test=labels[:10])
    [finding] = choose_reading(listed(tmp_path / "a.npz").items, ImageOptions()).findings
    assert "two scales" in finding


def test_the_served_range_is_kept_until_the_user_changes_it(read, listed, tmp_path):
    served = read(folders(tmp_path, (encode(i.astype("u2") * 4) for i in GREY)))
    folders(tmp_path, (encode(i.astype("u2") * 6) for i in GREY))
    summary = read(tmp_path, arguments={"ledger": Ledger(served.folder)}).summary
    assert summary.pixel_range == (0, 1023)
    assert "are clipped. To change it: --set images.pixel_range=0,4095" in summary.findings[0]
    options = ImageOptions(pixel_range="0,4095")
    assert choose_reading(listed(tmp_path).items, options, summary)[1:] == (TWELVE_BITS, [])


@pytest.mark.slow
def test_the_exported_model_reads_files_as_they_were_saved(tmp_path):
    images, labels = digits()
    thermal = images + np.uint16(29000)
    files = {f"{CLASSES[labels[n]]}/{n}.png": encode(image) for n, image in enumerate(thermal)}
    result = pixelgate.run(quick_config(write(tmp_path / "data", files), tmp_path / "work"))
    answers = SessionModel(result.model_dir).predict([*files.values()])
    assert np.mean(answers["label"].astype(str) == np.take(CLASSES, labels)) > 0.95
    with pixelgate.Client.load(result.model_dir) as client:
        as_floats = client.classify(encode(thermal[0].astype("f4"), "TIFF"))
    assert as_floats.confidence == pytest.approx(answers["confidence"][0], abs=1e-4)
