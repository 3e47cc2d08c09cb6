"""Writes a trained network as a SavedModel with the three signatures."""

from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.serving.decode import Decoder
from pixelgate.components.serving.model_info import EXTRA_ASSETS, TRAINED_ON_FILE, ModelInfo
from pixelgate.components.serving.options import ExportOptions

Outputs = dict[str, tf.Tensor]


def export_model(
    model_dir: Path,
    *,
    network: keras.Model,
    preprocess: Callable[[tf.Tensor], tf.Tensor],
    info: ModelInfo,
    trained_on: np.ndarray,
    options: ExportOptions,
) -> None:
    """`network` maps `preprocess(uint8 pixels)` to logits."""
    decoder = Decoder(info.shape, options.max_megapixels)

    # Functions of their own, so that each is traced and stored once for all signatures.
    decode = tf.function(
        decoder.decode, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False
    )

    @tf.function(input_signature=[tf.TensorSpec([None, *info.shape], tf.uint8)], autograph=False)
    def answer(pixels: tf.Tensor) -> Outputs:
        logits = network(preprocess(pixels), training=False)
        probabilities = tf.nn.softmax(logits / info.temperature)
        return {
            "label": tf.gather(info.classes, tf.argmax(probabilities, -1)),
            "confidence": tf.reduce_max(probabilities, -1),
            "probabilities": probabilities,
        }

    def from_files(image_bytes: tf.Tensor) -> Outputs:
        return answer(decode(image_bytes)[0])

    def from_pixels(pixels: tf.Tensor) -> Outputs:
        return answer(decoder.from_pixels(pixels))

    def classify(inputs: tf.Tensor) -> Outputs:
        features = {"image/encoded": tf.io.FixedLenFeature([], tf.string)}
        scores = from_files(*tf.io.parse_example(inputs, features).values())["probabilities"]
        return {"classes": tf.tile([info.classes], [tf.shape(scores)[0], 1]), "scores": scores}

    archive = keras.export.ExportArchive()
    archive.track(network)
    for name, function, spec in [
        ("serving_default", from_files, tf.TensorSpec([None], tf.string, "image_bytes")),
        ("pixels", from_pixels, tf.TensorSpec([None] * 4, tf.uint8, "pixels")),
        ("classify", classify, tf.TensorSpec([None], tf.string, "inputs")),
    ]:
        archive.add_endpoint(name, tf.autograph.experimental.do_not_convert(function), [spec])
    archive.add_variable_collection("network_weights", network.weights)
    archive.write_out(str(model_dir), verbose=False)

    (model_dir / EXTRA_ASSETS).mkdir()
    info.write(model_dir)
    np.save(model_dir / TRAINED_ON_FILE, trained_on)


def exported_weights(model_dir: Path) -> Sequence[np.ndarray]:
    """The network's weights, in Keras's order."""
    return [weight.numpy() for weight in tf.saved_model.load(str(model_dir)).network_weights]
