"""A trained model as one function of pixels, whatever is built around it."""

from collections.abc import Callable
from typing import NamedTuple

import keras
import tensorflow as tf

from pixelgate.components.model.baseline import Baseline
from pixelgate.components.model.embedding import logits_and_embedding
from pixelgate.components.model.familiarity import Familiarity
from pixelgate.components.model.info import ModelInfo

Classifier = Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor, tf.Tensor]]
"""From uint8 [N, height, width, channels], at the model's size, to each image's probabilities,
its distance from the known images, and its embedding."""


class KnownImages(NamedTuple):
    """All that a published model keeps of the images that it learnt from."""

    familiarity: Familiarity
    baseline: Baseline


def make_classifier(
    network: keras.Model,
    preprocess: Callable[[tf.Tensor], tf.Tensor],
    info: ModelInfo,
    familiarity: Familiarity,
) -> Classifier:
    """`network` maps `preprocess(pixels)` to logits. The result is traced and stored only once."""
    pixels_spec = tf.TensorSpec([None, *info.shape], tf.uint8, "pixels")

    # The name is part of the stored format: `SessionModel.score` finds the function by it.
    @tf.function(input_signature=[pixels_spec], autograph=False)
    def score(pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        logits, embedding = logits_and_embedding(network, preprocess(pixels))
        probabilities = tf.nn.softmax(tf.cast(logits, tf.float32) / info.temperature)
        return probabilities, familiarity.distance(embedding), embedding

    return score
