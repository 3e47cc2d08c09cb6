"""An image is known by its picture, whatever has been done to its file."""

import io

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.images.near_copies import find_copies, thumbnails
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.registry.ledger import Ledger
from tests.example_gen.files import write
from tests.support import digits, encode


@pytest.fixture(scope="module")
def photos():
    """Parts of scikit-learn's two photos, by file name."""
    random, found = np.random.default_rng(0), {}
    for label, photo in zip(["china", "flower"], load_sample_images().images, strict=True):
        corners = [(top, left) for top in range(100, 300, 60) for left in range(60, 460, 80)]
        for number, (top, left) in enumerate(random.permutation(corners)):
            found[f"{label}/{number:02d}.jpg"] = photo[top : top + 140, left : left + 160]
    return found


def saved(photos, **options):
    return {name: encode(pixels, "JPEG", **options) for name, pixels in photos.items()}


def halved(pixels):
    return np.asarray(Image.fromarray(pixels).reduce(2))


def by_name(ingested, column):
    table = ImageTable.read(ingested.folder)
    return dict(zip(table.names, getattr(table, column), strict=True))


def test_copies_are_named_and_lie_on_one_side(read, photos, tmp_path):
    copies = {f"{name}.half.png": encode(halved(photos[name])) for name in list(photos)[::2]}
    copies |= {f"{name}.q40.jpg": file for name, file in saved(photos, quality=40).items()}
    found = read(write(tmp_path, saved(photos, quality=95) | copies), size=128)
    expected = [sorted([name, *(c for c in copies if c.startswith(name))]) for name in photos]
    assert sorted(found.summary.flagged["near_duplicates"]) == expected
    splits = by_name(found, "splits")
    assert all(len({splits[name] for name in names}) == 1 for names in expected)


def test_a_comment_in_every_file_changes_nothing(read, photos, tmp_path):
    before = read(write(tmp_path / "a", saved(photos)))
    commented = write(tmp_path / "b", saved(photos, comment=b"Sorted"))
    after = read(commented, arguments={"ledger": Ledger(before.folder)})
    assert after.summary.fingerprint == before.summary.fingerprint


def test_a_copy_takes_the_place_of_its_deleted_original(read, photos, tmp_path):
    before = read(write(tmp_path / "a", saved(photos)), size=128)
    smaller = write(
        tmp_path / "b", saved({name: halved(photo) for name, photo in photos.items()}, quality=90)
    )
    after = read(smaller, size=128, arguments={"ledger": Ledger(before.folder)})
    for column in ("pictures", "splits"):
        assert by_name(after, column) == by_name(before, column)
    assert after.summary.fingerprint != before.summary.fingerprint


def test_distinct_digits_are_not_chained_but_their_copies_are_found():
    originals = digits(10, 200)[0]
    files = [io.BytesIO(encode(image, "JPEG", quality=90)) for image in originals[::10]]
    images = np.concatenate([originals, [np.asarray(Image.open(file)) for file in files]])
    numbers = find_copies(thumbnails(images[..., None]), ImageShape(8, 8, 1))
    assert len(set(numbers[: len(originals)])) == len(originals)
    assert np.mean(numbers[len(originals) :] == numbers[: len(originals) : 10]) > 0.98


def test_images_with_nothing_on_them_are_not_one_picture():
    noise = np.random.default_rng(0).integers(100, 120, (10, 128, 128, 3), np.uint8)
    assert len(set(find_copies(thumbnails(noise), ImageShape(128, 128, 3)))) == 10


def test_a_small_class_under_a_fixed_camera_is_not_one_picture():
    images = np.random.default_rng(0).integers(20, 40, (3, 15, 32, 32, 3), np.uint8)
    for kind in range(3):
        images[kind, :, kind * 8 : kind * 8 + 8] += 150
    numbers = find_copies(thumbnails(np.concatenate(images)), ImageShape(32, 32, 3))
    assert len(set(numbers)) == 45
