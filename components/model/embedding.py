"""Finds the features that a network decides on, however the network is built."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

FEATURES_LAYER = "features"

_MOST_EARLIER_FEATURES = 128


def logits_and_embedding(network: keras.Model, inputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The embedding, [N, width], is what the layer `features` gives, if there is one.

    Otherwise it comes from what the layers that have a kernel take. A subclassed or nested model
    has no graph to look that up in, so its layers are watched as they run.
    """
    named: list[Any] = []
    into_kernels: list[Any] = []

    def note(layer: keras.Layer, taken: Any, given: Any) -> None:
        if layer.name == FEATURES_LAYER:
            named.append(given)
        elif not isinstance(layer, keras.Model) and any(w.ndim > 1 for w in layer.weights):
            into_kernels.append(taken)

    with _watching(network, note):
        logits = network(inputs, training=False)
    return logits, _pooled(named[-1]) if named else _at_three_depths(into_kernels or [inputs])


def _at_three_depths(taken: list[Any]) -> tf.Tensor:
    """What the head takes, and a little from a third and two thirds of the way to it.

    By the head, a network has forgotten all but the class: to one of digits, a shirt is an 8.
    """
    last = len(taken) - 1
    earlier = [_pooled(taken[depth]) for depth in sorted({last // 3, 2 * last // 3} - {0, last})]
    thinned = [each[:, :: _stride(each)] for each in earlier]
    return tf.concat([tf.math.l2_normalize(x, 1) for x in [*thinned, _pooled(taken[last])]], 1)


def _stride(features: tf.Tensor) -> int:
    """Odd, so that of a flattened map it does not take the same few channels at every place."""
    return math.ceil((features.shape[1] or 1) / _MOST_EARLIER_FEATURES) | 1


def _pooled(tensors: Any) -> tf.Tensor:
    features = tf.cast(tf.nest.flatten(tensors)[0], tf.float32)
    places = list(range(1, len(features.shape) - 1))
    return tf.reduce_mean(features, places) if places else features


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
