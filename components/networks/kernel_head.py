"""The layers that make a kernel head part of a network. `learning/kernel.py` fits them."""

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.model.embedding import FEATURES_LAYER

DIRECTIONS = 192
"""A head that has fewer leaves the rest zero, so that the network's shape is always the same."""


def kernel_head(embedding: keras.KerasTensor, classes: int) -> keras.KerasTensor:
    features = Standardize(name=FEATURES_LAYER)(embedding)
    return keras.layers.Dense(classes, name="head")(Products(name="products")(features))


@keras.saving.register_keras_serializable("pixelgate")
class Standardize(keras.Layer):
    """Gives each feature zero mean and unit variance, and then each image unit length."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight(shape[1:], "zeros", trainable=False, name="mean")
        self.deviation = self.add_weight(shape[1:], "ones", trainable=False, name="deviation")

    def call(self, embedding: tf.Tensor) -> tf.Tensor:
        return tf.math.l2_normalize((embedding - self.mean) / self.deviation, axis=1)


@keras.saving.register_keras_serializable("pixelgate")
class Products(keras.Layer):
    """The features, and then the product of every pair of their components along a basis."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.basis = self.add_weight((shape[1], DIRECTIONS), "zeros", trainable=False, name="basis")

    def call(self, features: tf.Tensor) -> tf.Tensor:
        along = tf.matmul(features, self.basis)
        first, second = (rows.astype(np.int32) for rows in np.triu_indices(DIRECTIONS))
        products = tf.gather(along, first, axis=1) * tf.gather(along, second, axis=1)
        return tf.concat([features, products], axis=1)
