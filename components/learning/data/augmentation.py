"""Shifts and mirrors training images, and decides whether mirroring is safe."""

import numpy as np
import tensorflow as tf

from pixelgate.components.images.shape import ImageShape

_FEWEST_IMAGES = 1000
_FEWEST_IN_CLASS = 30
_TOLERATED_DROP = 0.03
_TOLERATED_CLASS_DROP = 0.15


def largest_shifts(shape: ImageShape, share: float) -> np.ndarray:
    return np.round(share * np.array(shape[:2])).astype(np.int32)


def augment(pixels: tf.Tensor, shifts: tf.Tensor, mirrored: tf.Tensor) -> tf.Tensor:
    """Two gathers move the whole batch; the edges are filled by reflection."""
    rows = _shifted(pixels.shape[1], shifts[:, :1])
    columns = _shifted(pixels.shape[2], shifts[:, 1:])
    columns = tf.where(mirrored[:, None], tf.reverse(columns, [1]), columns)
    return tf.gather(tf.gather(pixels, rows, batch_dims=1), columns, axis=2, batch_dims=1)


def _shifted(length: int, shifts: tf.Tensor) -> tf.Tensor:
    """For each image, where along one axis each of its pixels is taken from."""
    last = length - 1
    reflected_at_start = tf.abs(tf.range(length) + shifts)
    return last - tf.abs(last - reflected_at_start)


def can_judge_mirroring(labels: np.ndarray, classes: int) -> bool:
    in_smallest_class = np.bincount(labels, minlength=classes).min()
    return len(labels) >= _FEWEST_IMAGES and bool(in_smallest_class >= _FEWEST_IN_CLASS)


def mirroring_is_harmless(labels: np.ndarray, plain: np.ndarray, mirrored: np.ndarray) -> bool:
    """Whether a network that never saw a mirror image gets them right all the same.

    `plain` and `mirrored` are its logits for the validation images.
    """
    drops = (plain.argmax(1) == labels).astype(float) - (mirrored.argmax(1) == labels)
    worst_likely_drop = drops.mean() + 1.645 * drops.std() / np.sqrt(len(drops))
    sizes = np.bincount(labels)
    class_drops = np.bincount(labels, drops) / sizes

    # "Left" and "right" also lose nothing while the network cannot tell them apart yet, so every
    # pair of classes must be told apart in the mirror.
    wins = np.stack([_win_rates(mirrored[labels == own], own) for own in range(len(sizes))])
    chance_spread = 0.25 * np.sqrt(1 / sizes + 1 / sizes[:, None])
    told_apart = (wins + wins.T) / 2 > 0.5 + 3 * chance_spread
    return bool(
        worst_likely_drop < _TOLERATED_DROP
        and class_drops.max() < _TOLERATED_CLASS_DROP
        and (told_apart | np.eye(len(sizes), dtype=bool)).all()
    )


def _win_rates(logits: np.ndarray, own: int) -> np.ndarray:
    return (logits[:, [own]] > logits).mean(0)
