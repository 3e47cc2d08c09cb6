"""Studies the images that a model learnt from, so that it can tell when others are unlike them."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.progress import advance
from pixelgate.components.images.appearance import measure_appearance
from pixelgate.components.model.baseline import (
    CONFIDENCE,
    DISTANCE,
    UNFAMILIAR_SHARE,
    Baseline,
    Spread,
)
from pixelgate.components.model.classifier import KnownImages
from pixelgate.components.model.embedding import logits_and_embedding
from pixelgate.components.model.familiarity import Familiarity, held_out_distances

_MOST_EMBEDDINGS = 4000
_MOST_PHOTOS = 1000
_IMAGES_FOR_A_CLASS = 10
_FEWEST_HELD_OUT = 10
_ENOUGH_HELD_OUT = 500
_BATCH = 32


def study_trained(
    network: keras.Model,
    preprocess: Callable[[tf.Tensor], tf.Tensor],
    temperature: float,
    training: Images,
    validation: Images,
) -> KnownImages:
    """For a network whose features were trained. They sit closer together on the training images
    than they ever will in production, so only the validation images show what is usual."""

    @tf.function(
        input_signature=[tf.TensorSpec([None, *training.shape], tf.uint8)], autograph=False
    )
    def run(pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        logits, embedding = logits_and_embedding(network, preprocess(pixels))
        return tf.nn.softmax(tf.cast(logits, tf.float32) / temperature), embedding

    most = _MOST_EMBEDDINGS if training.shape.is_small else _MOST_PHOTOS
    rows, unseen = _sample(training.labels, most), _sample(validation.labels, most)
    parts, total = [], len(rows) + len(unseen)
    for images, chosen in (training, rows), (validation, unseen):
        for pixels in images.batches(chosen, _BATCH):
            parts.append(run(pixels))
            advance("Studying the images", min(len(parts) * _BATCH, total), total)
    probabilities, features = map(np.concatenate, zip(*parts, strict=True))
    features, unseen_features = np.split(features, [len(rows)])

    labels = training.labels[rows]
    familiarity = Familiarity.fit(features, labels)
    measures, threshold = _appearance(training), 0.0
    if len(unseen) >= _FEWEST_HELD_OUT:
        distances = familiarity.distance(unseen_features).numpy()
        threshold = _threshold(distances)
        measures[DISTANCE] = Spread.of(distances)
        measures[CONFIDENCE] = Spread.of(probabilities[len(rows) :].max(1))
    if len(unseen) < _ENOUGH_HELD_OUT:  # Their farthest may be near by luck.
        of_training = held_out_distances(features, labels, training.ids[rows])
        threshold = max(threshold, _threshold(of_training))
    baseline = Baseline(threshold=threshold, answers=_answers(probabilities), measures=measures)
    return KnownImages(familiarity, baseline)


def study_frozen(
    features: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    held_out_probabilities: np.ndarray,
    training: Images,
) -> KnownImages:
    """For features that never saw a label, of which every image shows what is usual.

    `features` are those of the network's layer of that name. `training` gives only the appearance.
    """
    rows = _sample(labels, _MOST_EMBEDDINGS)
    features, labels = features[rows].astype(np.float32), labels[rows]
    distances = held_out_distances(features, labels, groups[rows])
    measures = _appearance(training)
    measures[DISTANCE] = Spread.of(distances)
    measures[CONFIDENCE] = Spread.of(held_out_probabilities.max(1))
    baseline = Baseline(
        threshold=_threshold(distances), answers=_answers(held_out_probabilities), measures=measures
    )
    return KnownImages(Familiarity.fit(features, labels), baseline)


def _sample(labels: np.ndarray, most: int) -> np.ndarray:
    """About `most` rows at random, and enough more that no rare class seems unfamiliar."""
    order = np.random.default_rng(0).permutation(len(labels))
    of_classes = [order[labels[order] == each][:_IMAGES_FOR_A_CLASS] for each in np.unique(labels)]
    return np.unique(np.concatenate([order[:most], *of_classes]))


def _threshold(distances: np.ndarray) -> float:
    # This method's quantile is the one that a new image exceeds with the chance asked for.
    return float(np.quantile(distances, 1 - UNFAMILIAR_SHARE, method="weibull"))


def _answers(probabilities: np.ndarray) -> list[int]:
    return np.bincount(probabilities.argmax(1), minlength=probabilities.shape[1]).tolist()


def _appearance(images: Images) -> dict[str, Spread]:
    # They are in the order of their hashes, so the first ones are a fair sample.
    batches = images.batches(np.arange(len(images))[:_MOST_PHOTOS], _BATCH)
    parts = [measure_appearance(pixels) for pixels in batches]
    return {name: Spread.of(np.concatenate([part[name] for part in parts])) for name in parts[0]}
