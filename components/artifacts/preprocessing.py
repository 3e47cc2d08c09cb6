"""The TransformGraph artifact: what Transform writes and the Trainer applies."""

from pathlib import Path

import tensorflow as tf
import tensorflow_transform as tft

from pixelgate.components.artifacts.examples import PIXELS
from pixelgate.components.common.wildcards import without_wildcards
from pixelgate.components.common.wording import natural_order

VOCABULARY = "labels"


class Preprocessing:
    """The one path from pixels to a network's input, in training and in the exported model."""

    def __init__(self, transform_dir: str | Path, scaling: str) -> None:
        self._output = tft.TFTransformOutput(without_wildcards(transform_dir))
        self._scaling = scaling
        # The vocabulary is ordered by frequency, which would reshuffle the classes as data grows.
        labels = (label.decode() for label in self._output.vocabulary_by_name(VOCABULARY))
        self.classes = sorted(labels, key=natural_order)
        self._graph = self._output.transform_features_layer()

    def __call__(self, pixels: tf.Tensor) -> tf.Tensor:
        return self._graph({PIXELS: tf.cast(pixels, tf.float32)})[self._scaling]
