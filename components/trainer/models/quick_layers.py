"""Layers that train faster than Keras's own, and have the same weights and the same function."""

from collections.abc import Callable

import tensorflow as tf
from keras import activations, layers


class BatchNormalization(layers.BatchNormalization):
    """For images. Trains on one fused kernel, where Keras makes a dozen passes over them."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.trainable):
            return super().call(inputs, training=False)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs,
            self.gamma,
            self.beta,
            self.moving_mean,
            self.moving_variance,
            self.epsilon,
            exponential_avg_factor=1 - self.momentum,
        )
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)
        return outputs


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
        size, seed = tf.size(inputs), tf.cast(self.seed_generator.next(), tf.int32)
        kind = tf.int16 if self.rate * 256 % 1 else tf.int8
        words = tf.random.stateless_uniform(
            [size // (4 // kind.size) + 1], seed, None, None, "uint32"
        )
        draws = tf.reshape(tf.reshape(tf.bitcast(words, kind), [-1])[:size], tf.shape(inputs))
        kept = tf.cast(draws >= kind.min + int(self.rate * 256**kind.size), inputs.dtype)
        return inputs * (kept * (1 / (1 - self.rate)))
