"""Layers that train faster than Keras's own, and have the same weights and the same function."""

from collections.abc import Callable

import tensorflow as tf
from keras import activations, layers


class BatchNormalization(layers.BatchNormalization):
    """For images. Trains on one fused kernel, where Keras makes a dozen passes over them."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.trainable):
            return super().call(inputs, training=False)
        channels = inputs.shape[-1]
        # oneDNN's quick bfloat16 kernel takes only whole vectors of 16 channels.
        spare = -channels % 16 if inputs.dtype == tf.bfloat16 else 0
        operands = inputs, self.gamma, self.beta, self.moving_mean, self.moving_variance
        results = tf.compat.v1.nn.fused_batch_norm(
            *(_with_channels(each, channels + spare) for each in operands),
            self.epsilon,
            exponential_avg_factor=1 - self.momentum,
        )
        outputs, mean, variance = (_with_channels(each, channels) for each in results)
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)
        return outputs


def _with_channels(values: tf.Tensor, channels: int) -> tf.Tensor:
    """Adds zeros, or cuts. `tf.slice` has a far quicker gradient than `[..., :channels]`."""
    other_axes = len(values.shape) - 1
    missing = channels - values.shape[-1]
    if missing < 0:
        return tf.slice(values, [0] * other_axes + [0], [-1] * other_axes + [channels])
    if missing > 0:
        return tf.pad(values, [[0, 0]] * other_axes + [[0, missing]])
    return values


class Activation(layers.Activation):
    """Trains SiLU on one sigmoid in float32, where TensorFlow takes two in slow bfloat16."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if training and self.activation is activations.silu:
            return _silu(inputs)
        return super().call(inputs)


@tf.custom_gradient
def _silu(inputs: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    gate = tf.cast(tf.sigmoid(tf.cast(inputs, tf.float32)), inputs.dtype)
    outputs = inputs * gate
    return outputs, lambda upstream: upstream * (gate + outputs * (1 - gate))


class Dropout(layers.Dropout):
    """Draws 16 random bits for each value, or 8 where they give the rate exactly, and no floats."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or not self.rate:
            return inputs
        kind = tf.int8 if float(self.rate * 2**8).is_integer() else tf.int16
        per_word = 4 // kind.size
        threshold = kind.min + int(self.rate * 256**kind.size)
        size = tf.size(inputs)
        seed = tf.cast(self.seed_generator.next(), tf.int32)
        words = tf.random.stateless_uniform([size // per_word + 1], seed, None, None, "uint32")
        draws = tf.reshape(tf.bitcast(words, kind), [-1])
        draws = tf.reshape(draws[:size], tf.shape(inputs))
        kept = tf.cast(draws >= threshold, inputs.dtype)
        return inputs * (kept * (1 / (1 - self.rate)))
