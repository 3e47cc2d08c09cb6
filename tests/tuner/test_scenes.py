import numpy as np
from PIL import Image

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.example_gen import scenes
from pixelgate.components.example_gen.findings import Images, examine
from pixelgate.components.example_gen.scenes import find_scenes
from tests.example_gen.conftest import read  # noqa: F401

RANDOM = np.random.default_rng(0)


def test_close_pictures_share_a_scene_and_a_tight_crowd_does_not():
    features = RANDOM.normal(size=(1100, 32))
    features[[1050, 1099]] = features[7] + RANDOM.normal(0, 0.1, (2, 32))
    features[100:200] = features[100] + RANDOM.normal(0, 0.1, (100, 32))
    expected = np.arange(1100)
    expected[[1050, 1099]] = 7
    np.testing.assert_array_equal(find_scenes(features, ["cat"] * 1100), expected)


def test_a_class_that_is_one_burst_is_left_to_be_split():
    features = RANDOM.normal(size=(60, 32))
    features[:8] = features[0] + RANDOM.normal(0, 0.05, (8, 32))
    assert len(set(find_scenes(features, ["cat"] * 60))) == 53
    assert len(set(find_scenes(features, ["rare"] * 8 + ["cat"] * 52))) == 60


def test_the_shots_of_a_scene_share_a_split_and_a_group(read, tmp_path, monkeypatch):  # noqa: F811
    def colours(_, pixels):
        """Stands in for the network: it sees a picture's colours, wherever they are."""
        images = np.concatenate(list(pixels.read(np.arange(len(pixels.hashes)))))
        return np.sort(images[:, ::25, ::25].reshape(len(images), 16, 3), axis=1).reshape(-1, 48)

    monkeypatch.setattr(scenes, "are_embedded", lambda shape: True)
    monkeypatch.setattr(scenes.Embedder, "embed", colours)
    for number in range(60):
        folder = tmp_path / "data" / f"class {number % 2}"
        folder.mkdir(parents=True, exist_ok=True)
        shot = Image.fromarray(RANDOM.integers(256, size=(4, 4, 3), dtype=np.uint8))
        shot = shot.resize((100, 100), Image.Resampling.NEAREST)
        shot.save(folder / f"{number}-a.png")
        shot.rotate(90).save(folder / f"{number}-b.png")
    (tmp_path / "data/class 0/0-0.png").write_bytes(b"unreadable, so rows and places differ")

    found = read(tmp_path / "data", arguments={"store_dir": tmp_path}, size=100)
    table = ImageTable.read(found.folder)
    shots = [name.rpartition("-")[0] for name in table.names]
    assert len(set(table.pictures)) == 120
    assert len(set(table.groups)) == len(found.summary.flagged["scenes"]) == 60
    assert len(set(zip(shots, table.groups, table.splits, strict=True))) == 60


def test_a_parted_scene_is_reported_only_to_the_user_who_parted_it():
    names, distinct = ["a.jpg", "b.jpg"], [1, 2]
    images = Images(names, ["x", "x"], distinct, distinct, [1, 1], ["train", "test"], ["", ""])

    def warns(test_is_given):
        sentences, _ = examine(images, {"train": {"x": 2}}, [], test_is_given)
        return any("crops or bursts" in sentence for sentence in sentences)

    assert warns(test_is_given=True)
    assert not warns(test_is_given=False)
