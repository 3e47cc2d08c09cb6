"""The models of a season. Each is kept as its answers to the whole pool."""

from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from scipy.special import softmax

from benchmarks.seasons.pool import Filing, Pool
from pixelgate.components.common.digests import digest
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.learning.kernel import KernelRidge

_BATCH, _STEPS, _LEARNING_RATE = 48, 500, 0.006
_HEAD_SHARPNESS = 8


@dataclass(frozen=True)
class Model:
    filing: Filing
    probabilities: np.ndarray
    trained_on: np.ndarray
    """The rows whose labels it may have memorised. Its other answers are held out."""

    @property
    def predictions(self) -> np.ndarray:
        return self.probabilities.argmax(1)


class Learner:
    """Fits the frozen head to photos, and trains a small network on other images."""

    def __init__(self, pool: Pool, cache: Path) -> None:
        self._pool, self._cache = pool, cache / "models"
        self._cache.mkdir(exist_ok=True)
        self._network = None if pool.pixels is None else _Network(pool.pixels, len(pool.classes))

    def learn(self, filing: Filing, seed: int, keep_test_out: bool = False) -> Model:
        """With `keep_test_out` the head, like any network, is judged by a test split."""
        has_test = keep_test_out or self._network is not None
        taught = filing.splits == TRAIN if has_test else np.ones(len(filing.rows), bool)
        rows, labels = filing.rows[taught], filing.labels[taught]
        key = digest(self._pool.table.ids[rows].tolist(), labels.tolist(), seed)
        file = self._cache / f"{key}.npy"
        if not file.exists():
            fit = self._network.fit if self._network else self._fit_head
            np.save(file, fit(rows, labels, seed))
        return Model(filing, np.load(file), filing.rows[(filing.splits != TEST) & has_test])

    def _fit_head(self, rows: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
        pool = self._pool
        fit = KernelRidge(pool.features[rows], labels, len(pool.classes))
        scores = fit.head().scores(pool.features)
        scores[rows] = fit.held_out(pool.table.groups[rows])
        return softmax(_HEAD_SHARPNESS * scores, axis=1)


class _Network:
    """Stands in for the Trainer's, so that a thousand can be trained. Each starts afresh."""

    def __init__(self, pixels: np.ndarray, classes: int) -> None:
        self._images = tf.constant((pixels - pixels.mean()) / pixels.std(), tf.float32)
        self._model = keras.Sequential(
            [
                keras.Input(pixels.shape[1:]),
                keras.layers.Conv2D(16, 5, strides=2, activation="relu"),
                keras.layers.Conv2D(32, 3, strides=2, activation="relu"),
                keras.layers.Flatten(),
                keras.layers.Dense(64, activation="relu"),
                keras.layers.Dense(classes),
            ]
        )
        rate = keras.optimizers.schedules.CosineDecay(_LEARNING_RATE, _STEPS)
        self._optimizer = keras.optimizers.AdamW(rate, weight_decay=0.1)
        self._optimizer.build(self._model.trainable_variables)

    def fit(self, rows: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
        random = np.random.default_rng(seed)
        for weight in self._model.trainable_variables:
            spread = np.prod(weight.shape[:-1]) ** -0.5 if weight.ndim > 1 else 0
            weight.assign(random.normal(0, spread, weight.shape))
        for variable in self._optimizer.variables:
            variable.assign(tf.zeros_like(variable))
        batches = random.integers(len(rows), size=(_STEPS, _BATCH))
        return self._train(tf.constant(rows[batches]), tf.constant(labels[batches])).numpy()

    @tf.function
    def _train(self, rows: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        weights = self._model.trainable_variables
        for step in tf.range(_STEPS):
            with tf.GradientTape() as tape:
                logits = self._model(tf.gather(self._images, rows[step]))
                targets = tf.one_hot(labels[step], logits.shape[1])
                losses = keras.losses.categorical_crossentropy(
                    targets, logits, from_logits=True, label_smoothing=0.1
                )
                loss = tf.reduce_mean(losses)
            self._optimizer.apply(tape.gradient(loss, weights), weights)
        return tf.nn.softmax(self._model(self._images))
