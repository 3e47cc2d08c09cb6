"""The graph side of training: one step, and the network's answers."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.learning.data.augmentation import augment
from pixelgate.components.learning.data.batches import Batch
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.optimizer import LossScale, Optimizer, assign_locally
from pixelgate.components.learning.options import Precision
from pixelgate.components.learning.plan import Plan
from pixelgate.components.networks.precision import computing_in

Tensors = list[tf.Tensor]


class Learner:
    """A network with its optimizer, and the compiled functions that train and run it."""

    def __init__(
        self,
        build: Callable[[], keras.Model],
        preprocess: Callable[[tf.Tensor], tf.Tensor],
        plan: Plan,
        devices: Devices,
        precision: Precision,
    ) -> None:
        self.preprocess, self._plan, self._devices = preprocess, plan, devices
        self._scales_loss = precision == "float16"
        keras.utils.set_random_seed(plan.seed)
        with computing_in(precision), devices.strategy.scope():
            self.network = build()
            self._weights = [variable.value for variable in self.network.trainable_variables]
            self._state = [variable.value for variable in self.network.non_trainable_variables]
            self._optimizer = Optimizer(self._weights, plan)
            self._loss_scale = LossScale()
            self.flips = tf.Variable(float(plan.flip is True), trainable=False)

        self.parameters = sum(weight.shape.num_elements() for weight in self._weights)
        self.training_state = [
            *_random_states(self.network),
            *self._optimizer.variables,
            *self._loss_scale.variables,
            self.flips,
        ]
        """What a resumed run needs beside the network's weights."""

        self._gradients: Callable = self.gradients
        self._update: Callable = self._apply
        if devices.xla:
            # Compiled apart, because the sum over replicas that lies between them cannot be.
            self._gradients = tf.function(self.gradients, jit_compile=True, autograph=False)
            self._update = tf.function(self._apply, jit_compile=True, autograph=False)
        pixels = tf.TensorSpec([None, *self.network.input_shape[1:]], tf.uint8)
        self.infer = tf.function(self._infer, input_signature=[pixels], autograph=False)

    def logits(self, images: Images, mirrored: bool = False) -> np.ndarray:
        """Of every image. Each worker scores a share, and all get the whole."""
        logits = np.zeros((len(images), self.network.output_shape[-1]), np.float32)
        share = np.arange(self._devices.worker_index, len(images), self._devices.workers)
        batch_size = max(self._plan.batch_size // self._devices.replicas, 32)
        parts = [
            self.infer(pixels[:, :, ::-1] if mirrored else pixels)
            for pixels in images.batches(share, batch_size)
        ]
        if parts:
            logits[share] = np.concatenate(parts)
        return self._devices.sum_over_workers(logits)

    def gradients(
        self, weights: Tensors, state: Tensors, batch: Batch, flips: tf.Tensor, scale: tf.Tensor
    ) -> tuple[Tensors, dict[int, tf.Tensor], tf.Tensor]:
        """A pure function: this replica's gradients, the state that changed, and its metrics."""
        pixels = batch.pixels
        if self._plan.shift or self._plan.flip:
            pixels = augment(pixels, batch.shifts, batch.mirrored & (flips > 0))
        inputs = self.preprocess(pixels)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(weights)
            logits, new_state, penalties = self.network.stateless_call(
                weights, state, inputs, training=True, return_losses=True
            )
            logits = tf.cast(logits, tf.float32)
            classes, smoothing = logits.shape[-1], self._plan.label_smoothing
            targets = tf.one_hot(batch.labels, classes) * (1 - smoothing) + smoothing / classes
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
            loss += sum(tf.cast(tf.reduce_sum(penalty), tf.float32) for penalty in penalties)
            scaled_loss = loss * scale / self._devices.replicas
        gradients = tape.gradient(scaled_loss, weights, unconnected_gradients="zero")
        correct = tf.equal(tf.argmax(logits, -1, tf.int32), batch.labels)
        metrics = tf.stack([loss, tf.reduce_mean(tf.cast(correct, tf.float32))])
        changed = {index: new for index, new in enumerate(new_state) if new is not state[index]}
        return gradients, changed, metrics / self._devices.replicas

    def step(self, batch: Batch) -> tf.Tensor:
        """Learns from one replica's share of a batch. Returns the loss and the accuracy."""
        scale = self._loss_scale.factor if self._scales_loss else 1.0
        flips, scale = _read([self.flips, scale])
        gradients, state, metrics = self._gradients(
            _read(self._weights), _read(self._state), batch, flips, scale
        )
        if self._devices.replicas > 1:
            # Averaging batch-norm statistics too keeps the replicas identical.
            floats = {
                index: value / self._devices.replicas
                for index, value in state.items()
                if value.dtype.is_floating
            }
            gradients, floats, metrics = tf.distribute.get_replica_context().all_reduce(
                "SUM", (gradients, floats, metrics)
            )
            state |= floats
        for index, value in state.items():
            assign_locally(self._state[index], value)
        self._update(gradients, batch.learning_rate)
        return metrics

    def _apply(self, gradients: Tensors, learning_rate: tf.Tensor) -> None:
        if not self._scales_loss:
            self._optimizer.apply(gradients, learning_rate)
            return
        unscaled = [gradient / self._loss_scale.factor for gradient in gradients]
        finite = tf.math.is_finite(tf.linalg.global_norm(unscaled))
        tf.cond(finite, lambda: self._optimizer.apply(unscaled, learning_rate), lambda: None)
        self._loss_scale.adjust(finite)

    def _infer(self, pixels: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.network(self.preprocess(pixels), training=False), tf.float32)


def _random_states(network: keras.Model) -> list[tf.Variable]:
    """Of dropout and the like: the variables that are not among the network's weights."""
    weights = {id(weight) for weight in network.weights}
    return [each.value for each in network.non_trainable_variables if id(each) not in weights]


def _read(variables: Sequence[tf.Variable]) -> Tensors:
    return [tf.convert_to_tensor(variable) for variable in variables]
