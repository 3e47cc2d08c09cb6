"""Transfer learning: timm's ImageNet weights, a head fitted on frozen features, then tuning.

A backbone names each layer after its module in timm, which is how the weights find it.
"""

from collections.abc import Callable, Iterator
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.progress import advance
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.network import Network, Preprocess, dropout
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.weights import Tensors, reading_weights

Backbone = Callable[[keras.KerasTensor], Iterator[keras.KerasTensor]]
"""Yields the output of each stage."""

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])
_MOST_HEAD_IMAGES = 20_000
_FEATURE_BATCH = 16

_DEFAULTS = Defaults(
    images_seen=12_000,
    epochs=(1, 6),
    batch_size=32,
    learning_rate=4e-4,
    label_smoothing=0.1,
    shift=0.125,
    flip="auto",
)


def pretrained_network(name: str, backbone: Backbone, repository: str, commit: str) -> Network:
    """`commit` pins the weights, which could otherwise change under one training key."""

    def prepare(
        model: keras.Model, images: Images, preprocess: Preprocess, options: ModelOptions
    ) -> None:
        load_weights(model, options.weights or repository, None if options.weights else commit)
        fit_linear_head(model, images, preprocess)

    reads = "weights", "tuned_stages", "dropout"
    build = partial(_build, backbone)
    return Network(name, build, "unit", _DEFAULTS, prepare, reads, lambda _: {"tuned_stages": 2})


def _build(
    backbone: Backbone, shape: ImageShape, classes: int, options: ModelOptions
) -> keras.Model:
    inputs = keras.Input(shape)
    stages = list(backbone(as_in_imagenet(inputs)))
    features = layers.GlobalAveragePooling2D(name="features")(stages[-1])
    model = keras.Model(inputs, layers.Dense(classes, name="head")(dropout(0.2, options)(features)))

    frozen_stages = len(stages) - (options.tuned_stages or 0)
    if frozen_stages > 0:
        keras.Model(inputs, stages[frozen_stages - 1]).trainable = False
    for layer in model.layers:
        # Small batches of a few images would wreck ImageNet's statistics.
        if isinstance(layer, layers.BatchNormalization):
            layer.trainable = False
    return model


def as_in_imagenet(x: keras.KerasTensor) -> keras.KerasTensor:
    """From pixels between 0 and 1, grey or in colour, to what timm's networks take."""
    if x.shape[-1] == 1:
        x = layers.Concatenate()([x, x, x])
    scale, offset = 1 / _IMAGENET_DEVIATION, -_IMAGENET_MEAN / _IMAGENET_DEVIATION
    return layers.Rescaling(scale.tolist(), offset.tolist())(x)


def load_weights(model: keras.Model, source: str, commit: str | None = None) -> None:
    with reading_weights(source, commit) as tensors:
        for layer in model.layers:
            if layer.weights and layer.name != "head":
                layer.set_weights(_converted(layer, tensors))


def _converted(layer: keras.Layer, tensors: Tensors) -> list[np.ndarray]:
    if isinstance(layer, layers.BatchNormalization):
        parts = "weight", "bias", "running_mean", "running_var"
        return [tensors[f"{layer.name}.{part}"] for part in parts]
    order = (2, 3, 0, 1) if isinstance(layer, layers.DepthwiseConv2D) else (2, 3, 1, 0)
    kernel = tensors[f"{layer.name}.weight"].transpose(order)
    return [kernel, tensors[f"{layer.name}.bias"]] if layer.use_bias else [kernel]


def fit_linear_head(model: keras.Model, images: Images, preprocess: Preprocess) -> None:
    """A random head's gradients would undo the backbone's features before it learnt anything."""
    from sklearn.linear_model import LogisticRegression

    backbone = keras.Model(model.input, model.get_layer("features").output)
    extract = tf.function(
        lambda pixels: tf.cast(backbone(preprocess(pixels), training=False), tf.float32),
        input_signature=[tf.TensorSpec([None, *images.shape], tf.uint8)],
        autograph=False,
    )
    one_of_each_class = np.unique(images.labels, return_index=True)[1]
    sample = np.union1d(np.arange(min(len(images), _MOST_HEAD_IMAGES)), one_of_each_class)
    parts: list[np.ndarray] = []
    for pixels in images.batches(sample, _FEATURE_BATCH):
        parts.append(extract(pixels).numpy())
        advance("Fitting the head", min(len(parts) * _FEATURE_BATCH, len(sample)), len(sample))
    features = np.concatenate(parts)

    # One scale for all features makes the regularisation mean the same for every backbone.
    spread = features.std(axis=0).mean() + 1e-6
    head = LogisticRegression(C=0.01, max_iter=300).fit(features / spread, images.labels[sample])
    kernel, bias = head.coef_.T / spread, head.intercept_
    if len(bias) == 1:  # For two classes, scikit-learn keeps only the difference.
        kernel, bias = np.hstack([-kernel, kernel]) / 2, np.hstack([-bias, bias]) / 2
    model.get_layer("head").set_weights([kernel.astype("f4"), bias.astype("f4")])
