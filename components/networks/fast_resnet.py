"""Two small residual networks on whitened patches, for small colour images.

The ideas are those of Keller Jordan's airbench and David Page's "How to train your ResNet".
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.network import Network, Preprocess, dropout, scaled
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.quick_layers import Activation, BatchNormalization

_WHITENED_IMAGES = 2000
_LOGIT_SCALE = 1 / 8


def build(
    stages: Sequence[tuple[int, int]],
    activation: str,
    shape: ImageShape,
    classes: int,
    options: ModelOptions,
) -> keras.Model:
    """`stages` gives the channels of each, and how many residual convolutions it has."""

    def convolve(x: keras.KerasTensor, channels: int, pool: bool = False) -> keras.KerasTensor:
        x = layers.Conv2D(scaled(channels, options), 3, padding="same", use_bias=False)(x)
        if pool and min(x.shape[1:3]) > 1:
            x = layers.MaxPooling2D()(x)
        return Activation(activation)(BatchNormalization(momentum=0.8)(x))

    inputs = keras.Input(shape)
    # Each patch component and its negative, so that the ReLU loses nothing.
    x = layers.Conv2D(
        2 * 4 * shape.channels,
        2,
        strides=1 if min(shape[:2]) <= 48 else 2,
        padding="valid",
        activation="relu",
        trainable=False,
        name="whiten",
    )(inputs)
    for channels, residuals in stages:
        x = convolve(x, channels, pool=True)
        for _ in range(residuals):
            x = layers.Add()([x, convolve(x, channels)])
    x = layers.Rescaling(_LOGIT_SCALE)(layers.GlobalMaxPooling2D()(x))
    return keras.Model(inputs, layers.Dense(classes)(dropout(0, options)(x)))


def prepare(model: keras.Model, images: Images, preprocess: Preprocess, _: ModelOptions) -> None:
    first, *others = (layer for layer in model.layers if isinstance(layer, layers.Conv2D))
    _whiten(first, images, preprocess)
    for layer in others:
        _start_as_identity(layer)


def _start_as_identity(layer: layers.Conv2D) -> None:
    """Each input channel passes straight through, so that depth does not slow the start."""
    kernel = layer.kernel.numpy()
    kept = np.arange(min(kernel.shape[2:]))
    kernel[..., kept] = 0
    kernel[1, 1, kept, kept] = 1
    layer.kernel.assign(kernel)


def _whiten(layer: layers.Conv2D, images: Images, preprocess: Preprocess) -> None:
    """Sets the layer to decorrelate 2x2 patches, which spares the network learning to."""
    sample = preprocess(images.take(np.arange(min(len(images), _WHITENED_IMAGES))))
    windows = tf.image.extract_patches(sample, [1, 2, 2, 1], [1, 3, 3, 1], [1, 1, 1, 1], "VALID")
    patches = windows.numpy().reshape(-1, windows.shape[-1])
    variances, components = np.linalg.eigh(np.cov(patches, rowvar=False))
    kernel = components / np.sqrt(variances + 5e-4)
    layer.kernel.assign(np.hstack([kernel, -kernel]).reshape(layer.kernel.shape).astype("f4"))


SMALL = Network(
    "fast-resnet",
    partial(build, [(32, 1), (96, 1), (128, 1)], "relu"),
    scaling="standard",
    defaults=Defaults(
        images_seen=700_000,
        epochs=(3, 40),
        batch_size=256,
        optimizer="muon",
        learning_rate=0.02,
        warmup_share=0.05,
        momentum=0.8,
        weight_decay=0.1,
        label_smoothing=0.2,
        shift=0.06,
        flip="auto",
        suits_bfloat16=True,
    ),
    prepare=prepare,
    reads=("width", "dropout"),
)
LARGE = replace(
    SMALL,
    name="fast-resnet-l",
    build=partial(build, [(32, 1), (96, 2), (192, 1)], "silu"),
    defaults=replace(SMALL.defaults, images_seen=600_000, schedule="linear"),
)
