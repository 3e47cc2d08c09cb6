import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.learning.data import augmentation
from pixelgate.components.learning.data.augmentation import (
    augment,
    can_judge_mirroring,
    mirroring_is_harmless,
)
from tests.support import quick_config
from tests.trainer.jobs import checkpoint_files, launch_until

LABELS = np.arange(3000) % 3


def logits(answers, seed=0):
    return 4 * np.eye(3)[answers] + np.random.default_rng(seed).normal(size=(len(answers), 3))


@given(st.integers(-3, 3), st.integers(-3, 3), st.booleans())
def test_a_shift_is_a_crop_of_the_reflected_image(down, right, mirrored):
    image = np.arange(6 * 7, dtype=np.uint8).reshape(6, 7)
    expected = np.pad(image, 3, "reflect")[3 + down : 9 + down, 3 + right : 10 + right]
    moved = augment(image[None, ..., None], np.int32([[down, right]]), np.array([mirrored]))
    assert np.array_equal(moved[0, ..., 0], expected[:, ::-1] if mirrored else expected)


def test_mirroring_is_harmless_where_mirror_images_get_the_same_answers():
    assert mirroring_is_harmless(LABELS, logits(LABELS), logits(LABELS, seed=1))


def test_left_and_right_are_never_mirrored():
    assert not mirroring_is_harmless(LABELS, logits(LABELS), logits(np.array([1, 0, 2])[LABELS]))


def test_nor_while_the_network_cannot_tell_them_apart_yet():
    unsure = np.where(LABELS == 2, 2, np.random.default_rng(0).integers(2, size=len(LABELS)))
    assert not mirroring_is_harmless(LABELS, logits(unsure), logits(unsure))


def test_a_small_validation_split_cannot_judge():
    assert can_judge_mirroring(LABELS, 3)
    assert not can_judge_mirroring(LABELS[:300], 3)
    assert not can_judge_mirroring(LABELS, 4)


@pytest.mark.slow
@pytest.mark.parametrize(("bars", "starts"), [("top and bottom", True), ("left and right", False)])
def test_auto_starts_mirroring_only_where_it_keeps_the_class(bars, starts, tmp_path, monkeypatch):
    monkeypatch.setattr(augmentation, "_FEWEST_IMAGES", 60)
    labels = np.arange(800) % 2
    images = np.random.default_rng(0).integers(100, size=(800, 8, 8), dtype=np.uint8)
    images[labels == 0, :2] = images[labels == 1, -2:] = 255
    np.savez(tmp_path / "bars.npz", x=images if starts else images.transpose(0, 2, 1), y=labels)
    config = quick_config(tmp_path / "bars.npz", tmp_path / "work", "train.validate_steps=10")
    launch_until("Trainer", config)
    last = Checkpoint.from_bytes(checkpoint_files(tmp_path)[-1].read_bytes())
    flips = last.training_state[-1]
    assert flips == starts
