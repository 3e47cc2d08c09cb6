"""MnasNet-B1 (Tan et al., 2019), with a head of 1,152 channels."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.network import Network, dropout, scaled
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.quick_layers import BatchNormalization

# Kernel, expansion, channels, repeats, stride.
_STAGES = [
    (3, 3, 24, 3, 2),
    (5, 3, 40, 3, 2),
    (5, 6, 80, 3, 2),
    (3, 6, 96, 2, 1),
    (5, 6, 192, 4, 2),
    (3, 6, 320, 1, 1),
]


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    inputs = keras.Input(shape)
    x = _normalize(_convolution(scaled(32, options), kernel=3, stride=2)(inputs))
    x = _normalize(_depthwise(3, 1)(x))
    x = _normalize(_convolution(scaled(16, options))(x))
    for kernel, expansion, channels, repeats, first_stride in _STAGES:
        for stride in [first_stride] + [1] * (repeats - 1):
            y = _normalize(_convolution(x.shape[-1] * expansion)(x))
            y = _normalize(_depthwise(kernel, stride)(y))
            y = _normalize(_convolution(scaled(channels, options))(y), activate=False)
            x = layers.Add()([x, y]) if stride == 1 and x.shape == y.shape else y
    x = layers.GlobalAveragePooling2D()(_normalize(_convolution(scaled(1152, options))(x)))
    return keras.Model(inputs, layers.Dense(classes)(dropout(0, options)(x)))


def _convolution(channels: int, kernel: int = 1, stride: int = 1) -> keras.Layer:
    return layers.Conv2D(channels, kernel, stride, padding="same", use_bias=False)


def _depthwise(kernel: int, stride: int) -> keras.Layer:
    return layers.DepthwiseConv2D(kernel, stride, padding="same", use_bias=False)


def _normalize(x: keras.KerasTensor, activate: bool = True) -> keras.KerasTensor:
    # At the paper's momentum of 0.999, a short run would end with the initial statistics.
    x = BatchNormalization(momentum=0.9, epsilon=1e-3)(x)
    return layers.ReLU(max_value=6)(x) if activate else x


NETWORK = Network("mnasnet", build, scaling="symmetric", reads=("width", "dropout"))
