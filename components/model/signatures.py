"""Writes a trained network as a SavedModel with the three signatures."""

from collections.abc import Callable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.common.wildcards import without_wildcards
from pixelgate.components.common.wording import natural_order
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.graph_limits import in_slices
from pixelgate.components.model.classifier import Classifier, KnownImages, make_classifier
from pixelgate.components.model.info import EXTRA_ASSETS, TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.model.own_network import is_own_network, save_own_network

Outputs = dict[str, tf.Tensor]

_SLICE_IMAGES = 256
_SLICE_PIXELS = 1 << 22


def export_model(
    model_dir: Path,
    *,
    network: keras.Model,
    preprocess: Callable[[tf.Tensor], tf.Tensor],
    info: ModelInfo,
    known: KnownImages,
    trained_on: np.ndarray,
    options: ExportOptions,
) -> None:
    """`network` maps `preprocess(uint8 pixels)` to logits."""
    archive = keras.export.ExportArchive()
    classifier = make_classifier(network, preprocess, info, known.familiarity)
    _add_signatures(archive, classifier, known.baseline.threshold, info, options)
    # The TensorFlow variables, which the endpoints hold. Keras's wrappers would be stored again.
    archive.add_variable_collection("network_weights", [weight.value for weight in network.weights])
    archive.write_out(str(model_dir), verbose=False)

    (model_dir / EXTRA_ASSETS).mkdir()
    info.write(model_dir)
    known.baseline.write(model_dir)
    if is_own_network(info):
        save_own_network(network, model_dir)
    np.save(model_dir / TRAINED_ON_FILE, trained_on)


def _add_signatures(
    archive: keras.export.ExportArchive,
    classifier: Classifier,
    threshold: float,
    info: ModelInfo,
    options: ExportOptions,
) -> None:
    decoder = Decoder(info.shape, options.max_megapixels, info.pixel_range)

    def score(pixels: tf.Tensor) -> tf.Tensor:
        """A row for each image: its probabilities, and then its distance."""
        probabilities, distance, _ = classifier(pixels)
        return tf.concat([probabilities, distance[:, None]], 1)

    # A function of its own, so that it is traced and stored once for two signatures.
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def score_files(files: tf.Tensor) -> tf.Tensor:
        return score_in_slices(files, lambda part: decoder.decode(part)[0], info.shape[:2])

    def score_in_slices(
        batch: tf.Tensor, to_pixels: Callable[[tf.Tensor], tf.Tensor], size: tf.Tensor
    ) -> tf.Tensor:
        """A megabyte of tiny PNGs is 14,000 images, whose activations would not fit at once."""
        filled = tf.raw_ops.Assert(
            condition=tf.size(batch, tf.int64) > 0, data=["the batch is empty"]
        )
        with tf.control_dependencies([filled]):
            images = tf.clip_by_value(_SLICE_PIXELS // tf.reduce_prod(size), 1, _SLICE_IMAGES)
        scores = tf.TensorSpec([None, len(info.classes) + 1])
        return in_slices(lambda part: score(to_pixels(part)), batch, images, scores)

    def answer(scores: tf.Tensor) -> Outputs:
        probabilities, distance = scores[:, :-1], scores[:, -1]
        return {
            "label": tf.gather(info.classes, tf.argmax(probabilities, -1)),
            "confidence": tf.reduce_max(probabilities, -1),
            "probabilities": probabilities,
            "unfamiliar": distance > threshold,
        }

    def from_files(image_bytes: tf.Tensor) -> Outputs:
        return answer(score_files(image_bytes))

    def from_pixels(pixels: tf.Tensor) -> Outputs:
        size = tf.maximum(tf.shape(pixels)[1:3], info.shape[:2])
        return answer(score_in_slices(pixels, decoder.from_pixels, size))

    def classify(inputs: tf.Tensor) -> Outputs:
        features = {"image/encoded": tf.io.FixedLenFeature([], tf.string)}
        scores = score_files(*tf.io.parse_example(inputs, features).values())[:, :-1]
        return {"classes": tf.tile([info.classes], [tf.shape(scores)[0], 1]), "scores": scores}

    for name, function, spec in [
        ("serving_default", from_files, tf.TensorSpec([None], tf.string, "image_bytes")),
        ("pixels", from_pixels, tf.TensorSpec([None] * 4, tf.uint8, "pixels")),
        ("classify", classify, tf.TensorSpec([None], tf.string, "inputs")),
    ]:
        archive.add_endpoint(name, tf.autograph.experimental.do_not_convert(function), [spec])


def exported_weights(model_dir: Path) -> Sequence[np.ndarray]:
    """The network's weights, in Keras's order."""
    loaded = tf.saved_model.load(without_wildcards(model_dir))
    return [weight.numpy() for weight in loaded.network_weights]


def last_exported_weights(model_dir: Path, number: int) -> Sequence[np.ndarray]:
    """The last few of `exported_weights`, read without loading the graph."""
    stored = tf.train.load_checkpoint(f"{without_wildcards(model_dir)}/variables/variables")
    names = [name for name in stored.get_variable_to_shape_map() if "network_weights/" in name]
    return [stored.get_tensor(name) for name in sorted(names, key=natural_order)[-number:]]
