"""A frozen backbone's view of labelled images, and the head that is fitted to it."""

from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.learning.embeddings import Embedder, Pixels
from pixelgate.components.learning.kernel import Head, KernelRidge
from pixelgate.components.model.embedding import FEATURES_LAYER
from pixelgate.components.networks import dinov2, kernel_head
from pixelgate.components.networks.options import ModelOptions, Readout

LOGITS_PER_SCORE = 10
"""A head's scores lie between 0 and 1. This brings them within reach of the calibration."""


@dataclass(frozen=True)
class Embedded:
    """They are ordered by content, so that no fit depends on how the files were named."""

    table: ImageTable
    labels: np.ndarray
    """Positions among the classes."""
    classes: int
    embeddings: np.ndarray
    kind: str
    """The Embedder's."""

    @classmethod
    def of(
        cls,
        examples_dir: Path,
        store_dir: Path,
        rows: np.ndarray,
        classes: list[str],
        model: ModelOptions,
    ) -> "Embedded":
        """Of these rows of the ImageTable, which are ascending."""
        pixels = Pixels.of_rows(examples_dir, rows)
        embedder = Embedder(pixels.shape, store_dir, model.resolution, model.weights)
        table = ImageTable.read(examples_dir).take(rows)
        position = {name: index for index, name in enumerate(classes)}
        labels = np.array([position[label] for label in table.labels])
        order = np.lexsort((labels, table.ids))
        embeddings = embedder.embed(pixels)[order]
        return cls(table.take(order), labels[order], len(classes), embeddings, embedder.kind)

    def features(self, readout: Readout) -> np.ndarray:
        return self.embeddings[:, : dinov2.READOUT_WIDTHS[readout]]

    def regression(self, readout: Readout) -> KernelRidge:
        return KernelRidge(self.features(readout), self.labels, self.classes)


def install_head(network: keras.Model, head: Head) -> None:
    """Makes a frozen network's logits the head's scores, times LOGITS_PER_SCORE."""
    lift = head.lift
    width, directions = lift.basis.shape
    network.get_layer(FEATURES_LAYER).set_weights([lift.mean, lift.deviation])
    unused = kernel_head.DIRECTIONS - directions
    network.get_layer("products").set_weights([np.pad(lift.basis, [(0, 0), (0, unused)])])

    weights = LOGITS_PER_SCORE * lift.scales[:, None] * head.weights
    _, second = np.triu_indices(kernel_head.DIRECTIONS)
    is_used = np.r_[np.ones(width, bool), second < directions]
    kernel = np.zeros((len(is_used), weights.shape[1]), np.float32)
    kernel[is_used] = weights[:-1]
    network.get_layer("head").set_weights([kernel, weights[-1]])
