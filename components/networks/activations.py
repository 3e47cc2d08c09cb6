"""Three strided convolutions and three dense layers, for comparing activation functions."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.network import Network, dropout
from pixelgate.components.networks.options import ModelOptions


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    x = inputs = keras.Input(shape)
    first = 32 if shape.channels == 1 else 64
    for number, channels in enumerate([first, 2 * first, 4 * first], 1):
        initializer = keras.initializers.TruncatedNormal(stddev=0.02)
        x = layers.Conv2D(channels, 5, 2, padding="same", kernel_initializer=initializer)(x)
        x = dropout(0.5, options)(_activate(x, options, f"h{number}"))
    x = layers.Flatten()(x)
    for number, units in enumerate([16 * classes, 4 * classes], 4):
        x = _activate(layers.Dense(units)(x), options, f"h{number}")
    return keras.Model(inputs, layers.Dense(classes, name="h6")(x))


def _activate(x: keras.KerasTensor, options: ModelOptions, name: str) -> keras.KerasTensor:
    if options.activation == "lrelu":
        x = layers.LeakyReLU(0.2, name=name)(x)
    else:
        function = "linear" if options.activation == "thru" else options.activation
        x = layers.Activation(function, name=name)(x)
    # SELU normalises by itself.
    return x if options.activation == "selu" else layers.BatchNormalization(momentum=0.9)(x)


NETWORK = Network("activations", build, scaling="unit", reads=("activation", "dropout"))
