import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.learning.data.augmentation import (
    augment,
    can_judge_mirroring,
    mirroring_is_harmless,
)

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
