"""The batches of a training.

Batch k and its randomness are a function of (seed, k), so a resumed run sees what an
uninterrupted one does, on any number of devices.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.learning.data.augmentation import largest_shifts
from pixelgate.components.learning.plan import Plan

_ORDER, _MIRRORING, _SHIFTS = range(3)
_PREFETCHED_STEPS = 4
# A short training must see new images often to learn a new kind. But they may all be of one
# class, so their repeats come to no more than this share of the images.
_MOST_REPEATS = 4
_REPEATED_SHARE = 0.25


class Batch(NamedTuple):
    pixels: Any
    labels: Any
    shifts: Any
    mirrored: Any
    learning_rate: Any


class Batches:
    def __init__(self, images: Images, plan: Plan, new_ids: np.ndarray | None = None) -> None:
        """An epoch holds each image once, and those with `new_ids` several times."""
        self._images, self._plan = images, plan
        self._epoch = np.arange(len(images))
        if new_ids is not None:
            self._epoch = _with_repeats(np.isin(images.ids, new_ids))
        self._starts_mirrored = self._random(_MIRRORING).integers(2, size=len(images))
        self._order = lru_cache(maxsize=2)(self._shuffle)

    def at(self, step: int, replica: int = 0, replicas: int = 1) -> Batch:
        """One device's share of a step's batch. Epochs run into each other, so none is short."""
        size = self._plan.batch_size
        share = slice(replica * size // replicas, (replica + 1) * size // replicas)
        images_before = step * size + np.arange(size)[share]
        epochs, places = np.divmod(images_before, len(self._epoch))
        indices = np.empty_like(places)
        for epoch in np.unique(epochs):
            in_epoch = epochs == epoch
            indices[in_epoch] = self._order(epoch)[places[in_epoch]]
        limits = largest_shifts(self._images.shape, self._plan.shift)
        shifts = self._random(_SHIFTS, step).integers(-limits, limits + 1, (size, 2), np.int32)
        return Batch(
            pixels=self._images.take(indices),
            labels=self._images.labels[indices],
            shifts=shifts[share],
            # Taking turns shows both sides of every image in two epochs; chance would not.
            mirrored=(self._starts_mirrored[indices] + epochs) % 2 == 1,
            learning_rate=np.float32(self._plan.learning_rate_at(step)),
        )

    def dataset(self, first_step: int, context: tf.distribute.InputContext) -> tf.data.Dataset:
        """For each step, the shares of this worker's devices, one after another."""
        replicas = context.num_replicas_in_sync
        local = replicas // context.num_input_pipelines
        sample = self.at(0, 0, replicas)

        def share(index: np.ndarray) -> Batch:
            step, device = divmod(int(index), local)
            return self.at(step, context.input_pipeline_id * local + device, replicas)

        def load(index: tf.Tensor) -> Batch:
            parts = tf.numpy_function(share, [index], [part.dtype for part in sample])
            shapes = [part.shape for part in sample]
            return Batch(*map(tf.ensure_shape, parts, shapes))

        indices = tf.data.Dataset.range(first_step * local, self._plan.steps * local)
        # There is nothing to tune, and closing an iterator can wait a minute for the tuner to wake.
        options = tf.data.Options()
        options.autotune.enabled = False
        return indices.map(load).prefetch(_PREFETCHED_STEPS * local).with_options(options)

    def _shuffle(self, epoch: int) -> np.ndarray:
        return self._random(_ORDER, epoch).permutation(self._epoch)

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._plan.seed, *purpose])


def _with_repeats(is_new: np.ndarray) -> np.ndarray:
    affordable = int(_REPEATED_SHARE * len(is_new) / max(is_new.sum(), 1))
    repeats = np.clip(affordable, 1, _MOST_REPEATS)
    return np.repeat(np.arange(len(is_new)), np.where(is_new, repeats, 1))
