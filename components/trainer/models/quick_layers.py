"""Layers that train faster than Keras's own, and have the same weights and the same function."""

import tensorflow as tf
from keras import layers


class BatchNormalization(layers.BatchNormalization):
    """For images. Trains on one fused kernel, where Keras makes a dozen passes over them."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training:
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


class Dropout(layers.Dropout):
    """Draws 16 random bits for each value, and makes no floats of them."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or not self.rate:
            return inputs
        size, seed = tf.size(inputs), tf.cast(self.seed_generator.next(), tf.int32)
        words = tf.random.stateless_uniform([(size + 1) // 2], seed, None, None, tf.uint32)
        draws = tf.reshape(tf.reshape(tf.bitcast(words, tf.int16), [-1])[:size], tf.shape(inputs))
        kept = tf.cast(draws >= int(self.rate * 2**16) - 2**15, inputs.dtype)
        return inputs * (kept * (1 / (1 - self.rate)))
