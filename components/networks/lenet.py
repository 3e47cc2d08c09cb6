"""Two 5x5 convolutions and a dense layer of 1,024."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.network import Network, dropout
from pixelgate.components.networks.options import ModelOptions


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    x = inputs = keras.Input(shape)
    for channels in (32, 64):
        x = layers.Conv2D(channels, 5, padding="same")(x)
        x = layers.MaxPooling2D()(x)
        x = layers.ReLU()(x)
    x = layers.Dense(1024, activation="relu")(layers.Flatten()(x))
    return keras.Model(inputs, layers.Dense(classes)(dropout(0.4, options)(x)))


NETWORK = Network("lenet", build, scaling="unit")
