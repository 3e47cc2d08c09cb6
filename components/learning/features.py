"""Features of images that owe nothing to their labels, and so can bear witness to them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.images.descriptors import describe
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.embeddings import Embedder, pixels_of_rows
from pixelgate.components.networks import dinov2


class Features(NamedTuple):
    kind: str
    """Features of one kind can be compared from night to night."""
    values: np.ndarray


def fixed_features(examples_dir: Path, store_dir: Path, rows: np.ndarray) -> Features:
    """Of these rows of the ImageTable, which are ascending."""
    shape = DataSummary.read(examples_dir).shape
    return features_of(pixels_of_rows(examples_dir, rows), len(rows), shape, store_dir)


def features_of(
    batches: Iterable[np.ndarray], images: int, shape: ImageShape, store_dir: Path
) -> Features:
    if are_embedded(shape):
        embedder = Embedder(shape, store_dir)
        return Features(embedder.kind, embedder.embed(batches, images).astype(np.float32))
    values = np.concatenate([describe(pixels) for pixels in batches])
    return Features(f"edges and colours of {tuple(shape)}", values)


def are_embedded(shape: ImageShape) -> bool:
    """Whether the features of such images come from DINOv2, or else from no network."""
    return not shape.is_small and dinov2.has_weights()
