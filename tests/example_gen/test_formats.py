"""Image formats, from the file to the Examples."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from pixelgate.components.example_gen.decoding import DecodedChunk
from pixelgate.components.example_gen.sources.item import Place
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.files import find_images
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.options import ExportOptions
from tests.example_gen.files import colour_images, write
from tests.support import SHARED, encode, needs_shared

SHAPE = ImageShape(32, 32, 3)
FORMATS = SHARED / "data/formats"


def decode(paths):
    decoded = DecodedChunk([Place(str(path)) for path in paths], SHAPE, None)
    assert not decoded.problems
    return decoded


def by_pillow(path):
    image = Image.open(path)
    if image.format in ("JPEG", "MPO"):
        image.draft(None, (32, 32))  # The graph also lets libjpeg scale.
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        values = np.asarray(image)
        opaque = values != image.info.get("transparency", -1)
        image = Image.fromarray(np.where(opaque, values >> 8, 255).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return np.asarray(image.resize((32, 32), Image.BILINEAR), int)


@needs_shared
def test_every_public_sample_matches_an_independent_decode():
    paths = list(find_images(FORMATS))
    notes = {*FORMATS.glob("*/LICENSE*"), *FORMATS.glob("*/*README")}
    assert len(paths) == len(list(FORMATS.glob("*/*"))) - len(notes)
    decoded = decode(paths)
    pairs = zip(paths, decoded.pixels, strict=True)
    errors = {path: np.abs(by_pillow(path) - pixels).mean() for path, pixels in pairs}
    assert {path: error for path, error in errors.items() if error > 1.5} == {}
    blank = {paths[row].rpartition("/")[2][:3] for row in decoded.blank_rows()}
    assert blank == {"s01", "s02"}  # PngSuite's images of one and of four pixels.


@needs_shared
def test_the_eight_orientations_give_one_picture():
    upright, *others = decode(sorted(FORMATS.glob("exif-orientation/*.jpg"))).pixels.astype(int)
    assert len(others) == 7
    assert all(np.abs(other - upright).mean() < 2 for other in others)  # Each shows its number.


def test_deep_and_floating_point_tiffs_are_scaled(tmp_path):
    grey = colour_images(1)[0, ..., 0]
    arrays = [grey.astype("u2") * 257, grey.astype("i4") * 257, (grey / 255).astype("f4")]
    write(tmp_path, {f"{n}.tif": encode(array, "TIFF") for n, array in enumerate(arrays)})
    np.testing.assert_array_equal(decode(tmp_path.iterdir()).pixels[..., 0], [grey] * 3)


def test_arrays_are_resized_as_files_are(read, tmp_path):
    images = np.concatenate([colour_images(12), colour_images(12, 1)[..., :1]], -1)
    np.savez(tmp_path / "a.npz", x=images, y=np.arange(12) % 2)
    write(tmp_path / "a", {f"{n % 2}/{n}.png": encode(image) for n, image in enumerate(images)})
    arrays, files = (read(tmp_path / name, size="20x12", channels=1) for name in ("a.npz", "a"))
    assert arrays.examples() == files.examples()
    assert all(
        Image.open(io.BytesIO(f)).size == (32, 32) for (f,) in arrays.rows("test", "image/encoded")
    )


@pytest.mark.slow
def test_a_test_image_above_the_exported_models_limit_can_be_scored(read, tmp_path):
    huge = Image.linear_gradient("L").resize((8200, 8000), Image.NEAREST)
    write(tmp_path, {f"train/{n % 2}/{n}.png": encode(i) for n, i in enumerate(colour_images(4))})
    (tmp_path / "test/0").mkdir(parents=True)
    huge.save(tmp_path / "test/0/a.png", compress_level=1)
    huge.save(tmp_path / "test/0/b.jpg")
    huge.save(tmp_path / "test/0/c.jpg", progressive=True)
    rows = list(read(tmp_path).rows("test", "image/encoded", "image/pixels"))
    files, pixels = zip(*rows, strict=True)
    exported = Decoder(SHAPE, ExportOptions().max_megapixels)
    assert len(files) == 3
    np.testing.assert_array_equal(
        tf.function(exported.decode, autograph=False)(tf.constant(files))[0], pixels
    )


def problems(root, files):
    places = [Place(str(write(root, files) / name)) for name in files]
    return DecodedChunk(places, SHAPE, None).problems


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(progressive, tmp_path):
    whole = encode(colour_images(1)[0], "JPEG", progressive=progressive)
    files = {"whole": whole, "unmarked": whole[:-2], "trailer": whole + b"\xff\xda phone"}
    expected, *others = decode(write(tmp_path, files) / name for name in files).pixels
    np.testing.assert_array_equal(others, [expected] * 2)
    assert len(problems(tmp_path, {f"{cut}": whole[:-cut] for cut in (12, 40, 300)})) == 3


def test_a_tiff_of_several_pages_is_refused_but_a_thumbnail_is_no_page(tmp_path):
    first, second = colour_images(2)
    files = {
        name: encode(first, "TIFF", save_all=True, append_images=[Image.fromarray(page)])
        for name, page in {"pages": second, "thumbnail": second[:8, :8]}.items()
    }
    assert problems(tmp_path, files) == {0: "a TIFF of several pages; save each page as a file"}


@pytest.mark.parametrize("image_format", ["PPM", "JPEG2000"])
def test_other_lossless_formats(image_format, tmp_path):
    write(tmp_path, {"no extension": encode(colour_images(1)[0], image_format)})
    np.testing.assert_array_equal(decode(find_images(tmp_path)).pixels, colour_images(1))
