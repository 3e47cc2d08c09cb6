"""A trained model as one function from pixels to probabilities, whatever is built around it."""

from collections.abc import Callable

import keras
import tensorflow as tf

from pixelgate.components.model.info import ModelInfo

Classifier = Callable[[tf.Tensor], tf.Tensor]
"""From uint8 [N, height, width, channels], at the model's size, to float32 [N, classes]."""


def make_classifier(
    network: keras.Model, preprocess: Callable[[tf.Tensor], tf.Tensor], info: ModelInfo
) -> Classifier:
    """`network` maps `preprocess(pixels)` to logits. The result is traced and stored only once."""
    pixels_spec = tf.TensorSpec([None, *info.shape], tf.uint8, "pixels")

    @tf.function(input_signature=[pixels_spec], autograph=False)
    def probabilities(pixels: tf.Tensor) -> tf.Tensor:
        logits = network(preprocess(pixels), training=False)
        return tf.nn.softmax(logits / info.temperature)

    return probabilities
