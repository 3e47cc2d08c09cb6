"""Finds the features that a network decides on, however the network is built."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

FEATURES_LAYER = "features"


def logits_and_embedding(network: keras.Model, inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The embedding, [N, width], is what the layer `features` gives or else what the head takes.

    The head is the last layer to run that has a kernel. A subclassed or nested model has no graph
    to look that up in, so its layers are watched as they run.
    """
    named: list[Any] = []
    into_kernels: list[Any] = [inputs]

    def note(layer: keras.Layer, taken: Any, given: Any) -> None:
        if layer.name == FEATURES_LAYER:
            named.append(given)
        elif not isinstance(layer, keras.Model) and any(w.ndim > 1 for w in layer.weights):
            into_kernels.append(taken)

    with _watching(network, note):
        logits = network(inputs, training=False)
    embedding = tf.cast(tf.nest.flatten((named or into_kernels)[-1])[0], tf.float32)
    places = list(range(1, len(embedding.shape) - 1))
    return logits, tf.reduce_mean(embedding, places) if places else embedding


@contextmanager
def _watching(network: keras.Model, note: Callable[..., None]) -> Iterator[None]:
    def watch(layer: keras.Layer) -> None:
        call = layer.call

        def watched(*arguments: Any, **options: Any) -> Any:
            given = call(*arguments, **options)
            if arguments:
                note(layer, arguments[0], given)
            return given

        vars(layer)["call"] = watched

    layers = _layers(network)
    for layer in layers:
        watch(layer)
    try:
        yield
    finally:
        for layer in layers:
            del vars(layer)["call"]


def _layers(model: keras.Model) -> set[keras.Layer]:
    """With those of the models inside it."""
    inner = [_layers(layer) for layer in model.layers if isinstance(layer, keras.Model)]
    return set(model.layers).union(*inner)
