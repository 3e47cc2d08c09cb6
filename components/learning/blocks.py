"""Two ways to run a block of training steps in one call. Both see the same batches."""

from collections.abc import Callable
from functools import partial

import numpy as np
import tensorflow as tf

from pixelgate.components.learning.data.batches import Batches, Draw
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.learner import Learner

Blocks = Callable[[int], np.ndarray]
"""Trains the next so many steps. Returns each one's loss and accuracy, [steps, 2]."""

# It leaves most of even a small card's memory to the network.
_MOST_RESIDENT_BYTES = 2**30
_STEPS_IN_PROGRAM = 128


def open_blocks(learner: Learner, batches: Batches, devices: Devices, first_step: int) -> Blocks:
    images = batches.images
    fits = images.is_in_memory and len(images) * images.shape.size <= _MOST_RESIDENT_BYTES
    if fits and devices.xla and devices.replicas == 1:
        return ResidentBlocks(learner, batches, devices, first_step)
    return StreamedBlocks(learner, batches, devices, first_step)


class StreamedBlocks:
    """The host puts each batch together, and sends each device its share."""

    def __init__(
        self, learner: Learner, batches: Batches, devices: Devices, first_step: int
    ) -> None:
        self._learner, self._strategy = learner, devices.strategy
        self._batches = devices.iterate(partial(batches.dataset, first_step))
        self._program = tf.function(self._run, autograph=False)

    def __call__(self, steps: int) -> np.ndarray:
        return self._program(self._batches, tf.constant(steps)).numpy()

    def _run(self, batches: tf.data.Iterator, steps: tf.Tensor) -> tf.Tensor:
        def one_step(index: tf.Tensor, metrics: tf.TensorArray) -> tuple:
            by_replica = self._strategy.run(self._learner.step, args=(next(batches),))
            on_first_replica = self._strategy.experimental_local_results(by_replica)[0]
            return index + 1, metrics.write(index, on_first_replica)

        start = 0, tf.TensorArray(tf.float32, steps, element_shape=[2])
        _, metrics = tf.while_loop(lambda i, _: i < steps, one_step, start, parallel_iterations=1)
        return metrics.stack()


class ResidentBlocks:
    """The pixels stay on the one device, where one XLA program gathers batches and trains on them.

    XLA compiles again for each new shape. So the program is always given the draws of as many
    steps, and is told which of them to run.
    """

    def __init__(
        self, learner: Learner, batches: Batches, devices: Devices, first_step: int
    ) -> None:
        self._learner = learner
        [self._device] = devices.strategy.extended.worker_devices
        with tf.device(self._device):
            self.pixels = tf.identity(batches.images.take(np.arange(len(batches.images))))
        self._upcoming = iter(batches.draws(first_step, _STEPS_IN_PROGRAM))
        self.draws: Draw = next(self._upcoming)
        self._used = 0
        self.program = tf.function(self._run, jit_compile=True, autograph=False)

    def __call__(self, steps: int) -> np.ndarray:
        parts = []
        while steps:
            if self._used == _STEPS_IN_PROGRAM:
                self.draws, self._used = next(self._upcoming), 0
            start, end = self._used, min(self._used + steps, _STEPS_IN_PROGRAM)
            with tf.device(self._device):
                metrics = self.program(self.pixels, self.draws, tf.constant([start, end], tf.int64))
            parts.append(metrics.numpy()[start:end])
            steps -= end - start
            self._used = end
        return np.concatenate(parts)

    def _run(self, pixels: tf.Tensor, draws: Draw, span: tf.Tensor) -> tf.Tensor:
        def one_step(index: tf.Tensor, metrics: tf.Tensor) -> tuple:
            draw = Draw(*(tf.gather(of_all_steps, index) for of_all_steps in draws))
            of_step = self._learner.step(draw.batch(tf.gather(pixels, draw.indices)))
            return index + 1, tf.tensor_scatter_nd_update(metrics, [[index]], [of_step])

        start = span[0], tf.zeros([_STEPS_IN_PROGRAM, 2])
        _, metrics = tf.while_loop(lambda i, _: i < span[1], one_step, start)
        return metrics
