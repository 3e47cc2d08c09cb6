"""Writes and runs LiteRT files, which were called TensorFlow Lite."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from pixelgate.components.conversion.class_names import add_class_names
from pixelgate.components.conversion.litert_int8 import with_kernels_in_int8
from pixelgate.components.conversion.source import Source


def write(source: Source, path: Path, int8: bool) -> None:
    frozen = source.frozen

    @tf.function(input_signature=[source.pixels_spec], autograph=False)
    def classify(pixels: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"probabilities": frozen(pixels)[0]}

    # The converter keeps the names only from a SavedModel. Saving one by itself, it fails in
    # silence on SiLU's gradient, in the process that trained the network.
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with tempfile.TemporaryDirectory(prefix="pixelgate-litert-") as folder:
        tf.saved_model.save(tf.Module(), folder, classify.get_concrete_function(), options)
        file = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
    path.write_bytes(with_kernels_in_int8(file) if int8 else file)
    add_class_names(path, source.info.classes)


def load(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    classify = Interpreter(str(path)).get_signature_runner()
    return lambda pixels: classify(pixels=pixels)["probabilities"]
