"""The batches of a training.

Batch k and its randomness are a function of (seed, k), so a resumed run sees what an
uninterrupted one does, on any number of devices.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.learning.data.augmentation import largest_shifts
from pixelgate.components.learning.plan import Plan

_ORDER, _MIRRORING, _SHIFTS = range(3)
_PREFETCHED = 4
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


class Draw(NamedTuple):
    """A batch that has only the indices of its images, and so is cheap to send to a device."""

    indices: Any
    labels: Any
    shifts: Any
    mirrored: Any
    learning_rate: Any

    def batch(self, pixels: Any) -> Batch:
        return Batch(pixels, self.labels, self.shifts, self.mirrored, self.learning_rate)


class Batches:
    def __init__(self, images: Images, plan: Plan, new_ids: np.ndarray | None = None) -> None:
        """An epoch holds each image once, and those with `new_ids` several times."""
        self.images, self._plan = images, plan
        self._epoch = np.arange(len(images))
        if new_ids is not None:
            self._epoch = _with_repeats(np.isin(images.ids, new_ids))
        self._starts_mirrored = self._random(_MIRRORING).integers(2, size=len(images))
        self._order = lru_cache(maxsize=2)(self._shuffle)

    def at(self, step: int, replica: int = 0, replicas: int = 1) -> Batch:
        draw = self.draw(step, replica, replicas)
        return draw.batch(self.images.take(draw.indices))

    def draw(self, step: int, replica: int = 0, replicas: int = 1) -> Draw:
        """One device's share of a step's batch. Epochs run into each other, so none is short."""
        size = self._plan.batch_size
        share = slice(replica * size // replicas, (replica + 1) * size // replicas)
        images_before = step * size + np.arange(size)[share]
        epochs, places = np.divmod(images_before, len(self._epoch))
        indices = np.empty_like(places)
        for epoch in np.unique(epochs):
            in_epoch = epochs == epoch
            indices[in_epoch] = self._order(epoch)[places[in_epoch]]
        limits = largest_shifts(self.images.shape, self._plan.shift)
        shifts = self._random(_SHIFTS, step).integers(-limits, limits + 1, (size, 2), np.int32)
        return Draw(
            indices=indices,
            labels=self.images.labels[indices],
            shifts=shifts[share],
            # Taking turns shows both sides of every image in two epochs; chance would not.
            mirrored=(self._starts_mirrored[indices] + epochs) % 2 == 1,
            learning_rate=np.float32(self._plan.learning_rate_at(step)),
        )

    def dataset(self, first_step: int, context: tf.distribute.InputContext) -> tf.data.Dataset:
        """For each step, the shares of this worker's devices, one after another."""
        replicas = context.num_replicas_in_sync
        local = replicas // context.num_input_pipelines

        def share(index: int) -> Batch:
            step, device = divmod(index, local)
            return self.at(step, context.input_pipeline_id * local + device, replicas)

        return _made_ahead(share, range(first_step * local, self._plan.steps * local), local)

    def draws(self, first_step: int, steps: int) -> tf.data.Dataset:
        """The draws of so many steps at a time, stacked. The last step's fills out the end."""
        last = self._plan.steps - 1

        def stacked(first: int) -> Draw:
            each = [self.draw(min(step, last)) for step in range(first, first + steps)]
            return Draw(*map(np.stack, zip(*each, strict=True)))

        return _made_ahead(stacked, range(first_step, self._plan.steps + steps, steps))

    def _shuffle(self, epoch: int) -> np.ndarray:
        return self._random(_ORDER, epoch).permutation(self._epoch)

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._plan.seed, *purpose])


def _made_ahead(
    make: Callable[[int], Batch | Draw], numbers: range, devices: int = 1
) -> tf.data.Dataset:
    """What `make` gives for each of the numbers, computed while the devices train."""
    sample = make(0)

    def load(number: tf.Tensor) -> Batch | Draw:
        types = [part.dtype for part in sample]
        parts = tf.numpy_function(lambda value: make(int(value)), [number], types)
        shapes = [part.shape for part in sample]
        return type(sample)(*map(tf.ensure_shape, parts, shapes))

    # There is nothing to tune, and closing an iterator can wait a minute for the tuner to wake.
    options = tf.data.Options()
    options.autotune.enabled = False
    dataset = tf.data.Dataset.range(numbers.start, numbers.stop, numbers.step)
    return dataset.map(load).prefetch(_PREFETCHED * devices).with_options(options)


def _with_repeats(is_new: np.ndarray) -> np.ndarray:
    affordable = int(_REPEATED_SHARE * len(is_new) / max(is_new.sum(), 1))
    repeats = np.clip(affordable, 1, _MOST_REPEATS)
    return np.repeat(np.arange(len(is_new)), np.where(is_new, repeats, 1))
