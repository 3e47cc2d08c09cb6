"""The size and the channels do not flip as files are added."""

import pytest

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.shape import choose_reading
from pixelgate.components.example_gen.sources.item import Item, Place
from tests.example_gen.files import colour_images, write
from tests.support import encode

PICTURE = colour_images(1)[0]
FILES = {"colour": PICTURE, "grey": PICTURE[..., 0], "smaller": PICTURE[:28, :28, 0]}


@pytest.fixture
def reading(tmp_path):
    """For a (class, kind of file, how many) of each batch."""
    write(tmp_path, {kind: encode(pixels) for kind, pixels in FILES.items()})

    def reading(*batches, served=None):
        items = [
            Item(f"{label}/{kind}{n}.png", label, None, Place(str(tmp_path / kind)))
            for label, kind, number in batches
            for n in range(number)
        ]
        summary = served and DataSummary(fingerprint="", shape=served, counts={})
        return choose_reading(items, ImageOptions(), summary)

    return reading


def test_one_more_grey_file_changes_nothing(reading):
    shapes = {reading(("a", "grey", n), ("a", "colour", 1)).shape for n in range(396, 403)}
    assert len(shapes) == 1


@pytest.mark.parametrize("served", [None, (32, 32, 1)])
def test_a_small_class_in_colour_is_seen(served, reading):
    assert reading(("a", "grey", 20_000), ("b", "colour", 4), served=served).shape.channels == 3


def test_the_served_channels_outlast_a_stray(reading):
    stray = reading(("a", "grey", 50), ("a", "colour", 1), served=(32, 32, 1))
    assert stray.shape.channels == 1
    assert "images.channels=3" in stray.findings[0]
    assert reading(("a", "grey", 50), served=(32, 32, 3)).shape.channels == 3


def test_the_served_size_holds_while_it_is_common(reading):
    assert reading(("a", "grey", 20), ("b", "smaller", 30), served=(32, 32, 1)).shape.width == 32
    assert reading(("a", "grey", 2), ("b", "smaller", 30), served=(32, 32, 1)).shape.width == 28
