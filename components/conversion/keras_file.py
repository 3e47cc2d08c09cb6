"""Writes and runs Keras files: the network, between its scaling and its calibration."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.conversion.class_names import add_class_names
from pixelgate.components.conversion.source import Source
from pixelgate.components.conversion.stock_layers import in_stock_layers
from pixelgate.components.model.own_network import OWN_NETWORK_FILE, is_own_network
from pixelgate.components.model.signatures import exported_weights
from pixelgate.components.networks.catalog import choose_network
from pixelgate.components.networks.options import ModelOptions

_TRANSFORM_SCOPE = "transform_features_layer"


def write(source: Source, path: Path, int8: bool) -> None:
    info = source.info
    network = _own_network(source) if is_own_network(info) else _built_in_network(source)
    pixels = keras.Input(info.shape, name="pixels")
    logits = layers.Rescaling(1 / info.temperature)(network(_scaling(source)(pixels)))
    keras.Model(pixels, layers.Activation("softmax", name="probabilities")(logits)).save(path)
    add_class_names(path, info.classes)


def load(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    return keras.saving.load_model(path).predict_on_batch


def _built_in_network(source: Source) -> keras.Model:
    info = source.info
    options = ModelOptions(**info.settings["model"])
    size = info.shape, len(info.classes)
    network = choose_network(options, *size).create(*size, options)
    network.set_weights(exported_weights(source.model_dir))
    return in_stock_layers(network)


def _own_network(source: Source) -> keras.Model:
    path = source.model_dir / OWN_NETWORK_FILE
    if not path.exists():
        raise PixelgateError("this version does not hold your network as a Keras file")
    try:
        return keras.saving.load_model(path, compile=False)
    except (TypeError, ValueError):
        raise PixelgateError(
            f"the network has code of yours in it. Load {path} with your `custom_objects`"
        ) from None


def _scaling(source: Source) -> layers.Rescaling:
    """Found by showing black and white to the part of the graph that came from Transform."""
    frozen = source.frozen
    scaled = [op for op in frozen.graph.get_operations() if _TRANSFORM_SCOPE in op.name]
    [outlet] = {
        tensor.name
        for op in scaled
        for tensor in op.outputs
        if any(_TRANSFORM_SCOPE not in consumer.name for consumer in tensor.consumers())
    }
    shape = source.info.shape
    ends = tf.constant(np.array([np.zeros(shape), np.full(shape, 255)], np.uint8))
    black, white = frozen.prune(frozen.inputs[0].name, outlet)(ends).numpy()[:, 0, 0]
    return layers.Rescaling(((white - black) / 255).tolist(), black.tolist())
