"""Each layer's activations for one image, as a TensorBoard histogram and heat map."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.networks.network import leaves


def write_activations(network: keras.Model, inputs: tf.Tensor) -> None:
    """Writes to the current summary writer."""
    for name, values in _layer_outputs(network, inputs).items():
        activations = np.nan_to_num(values[0].numpy().astype(np.float32))
        tf.summary.histogram(f"activations/{name}", activations)
        tf.summary.image(f"heat_maps/{name}", _heat_map(_tiled(activations))[None])


def _layer_outputs(network: keras.Model, inputs: tf.Tensor) -> dict[str, tf.Tensor]:
    """Listens in on one call: a user's model may be nested, where `layer.output` cannot reach."""
    outputs = {}

    def record(name: str, call: Callable, *args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        outputs[name] = tf.nest.flatten(result)[0]
        return result

    layers = set(_plotted_layers(network))
    for layer in layers:
        layer.call = partial(record, layer.name, layer.call)
    try:
        network(inputs, training=False)
    finally:
        for layer in layers:
            del layer.call
    return outputs


def _plotted_layers(network: keras.Model) -> list[keras.Layer]:
    """The activation layers, those that have one built in, and the output."""
    kinds = keras.layers.Activation, keras.layers.ReLU, keras.layers.LeakyReLU
    linear = keras.activations.linear
    *hidden, output = leaves(network)
    activated = [
        layer
        for layer in hidden
        if isinstance(layer, kinds) or getattr(layer, "activation", linear) is not linear
    ]
    return [*activated, output]


def _tiled(activations: np.ndarray) -> np.ndarray:
    """Lays the channels' maps out side by side, in a grid that is nearly square."""
    channels = activations.shape[-1]
    height = activations.shape[0] if activations.ndim > 1 else 1
    rows = max(n for n in range(1, math.isqrt(channels) + 1) if channels % n == 0)
    maps = activations.reshape(height, -1, rows, channels // rows)
    return maps.transpose(2, 0, 3, 1).reshape(rows * height, -1)


def _heat_map(grid: np.ndarray) -> np.ndarray:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4, 3), dpi=100)
    axes = figure.add_axes((0.02, 0.04, 0.78, 0.92))
    axes.set_axis_off()
    image = axes.imshow(grid, interpolation="nearest")
    figure.colorbar(image, figure.add_axes((0.83, 0.04, 0.04, 0.92)))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())
