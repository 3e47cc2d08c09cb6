"""Two dense layers of 800."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.network import Network, dropout
from pixelgate.components.networks.options import ModelOptions


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    inputs = keras.Input(shape)
    x = dropout(0.2, options)(layers.Flatten()(inputs))
    for _ in range(2):
        x = dropout(0.5, options)(layers.Dense(800, activation="relu")(x))
    return keras.Model(inputs, layers.Dense(classes)(x))


NETWORK = Network("mlp", build, scaling="unit")
