"""Two convolutions, for small grey images. Pooling first makes the rest four times cheaper."""

import keras
from keras import layers

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.network import Network, dropout, scaled
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.quick_layers import BatchNormalization

_SMALLEST_UNPADDED_SIDE = 20


def build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    padding = "valid" if min(shape[:2]) >= _SMALLEST_UNPADDED_SIDE else "same"
    x = inputs = keras.Input(shape)
    for channels, kernel in [(32, 5), (64, 3)]:
        x = layers.Conv2D(scaled(channels, options), kernel, padding=padding, use_bias=False)(x)
        x = layers.MaxPooling2D()(x)
        x = layers.ReLU()(BatchNormalization(momentum=0.8)(x))
    x = layers.Dense(scaled(320, options), use_bias=False)(layers.Flatten()(x))
    x = layers.ReLU()(layers.BatchNormalization(momentum=0.8)(x))
    return keras.Model(inputs, layers.Dense(classes)(dropout(0, options)(x)))


NETWORK = Network(
    "small-cnn",
    build,
    scaling="standard",
    defaults=Defaults(
        images_seen=400_000,
        epochs=(2, 30),
        batch_size=256,
        optimizer="muon",
        learning_rate=0.015,
        warmup_share=0.05,
        momentum=0.8,
        weight_decay=0.1,
        label_smoothing=0.1,
        shift=0.04,
        flip="auto",
        suits_bfloat16=True,
    ),
    reads=("width", "dropout"),
)
