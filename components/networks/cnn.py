"""Two 3x3 convolutions and a dense layer of 128."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.network import Network, dropout
from pixelgate.components.networks.options import ModelOptions


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    return keras.Sequential(
        [
            keras.Input(shape),
            layers.Conv2D(32, 3, activation="relu"),
            layers.Conv2D(64, 3),
            # The same function as ReLU and then pooling, on a quarter of the values.
            layers.MaxPooling2D(),
            layers.ReLU(),
            dropout(0.25, options),
            layers.Flatten(),
            layers.Dense(128, activation="relu"),
            dropout(0.5, options),
            layers.Dense(classes),
        ]
    )


NETWORK = Network("cnn", build, scaling="unit", defaults=Defaults(suits_bfloat16=True))
