"""Features of images that owe nothing to their labels, and so can bear witness to them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.images.descriptors import describe
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.embeddings import Embedder, Pixels
from pixelgate.components.networks import dinov2


class Features(NamedTuple):
    kind: str
    """Features of one kind can be compared from night to night."""
    values: np.ndarray


def fixed_features(examples_dir: Path, store_dir: Path, rows: np.ndarray) -> Features:
    """Of these rows of the ImageTable, which are ascending."""
    return features_of(Pixels.of_rows(examples_dir, rows), store_dir)


def features_of(pixels: Pixels, store_dir: Path) -> Features:
    if are_embedded(pixels.shape):
        embedder = Embedder(pixels.shape, store_dir)
        return Features(embedder.kind, embedder.embed(pixels).astype(np.float32))
    batches = pixels.read(np.arange(len(pixels.hashes)))
    values = np.concatenate([describe(batch) for batch in batches])
    return Features(f"edges and colours of {tuple(pixels.shape)}", values)


def are_embedded(shape: ImageShape) -> bool:
    """Whether the features of such images come from DINOv2, or else from no network."""
    return not shape.is_small and dinov2.has_weights()
