"""Features of images that owe nothing to their labels, and so can bear witness to them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.artifacts.examples import PIXELS, read_rows
from pixelgate.components.images.descriptors import describe


class Features(NamedTuple):
    kind: str
    """Features of one kind can be compared from night to night."""
    values: np.ndarray


def fixed_features(examples_dir: Path, store_dir: Path, rows: np.ndarray) -> Features:
    """Of these rows of the ImageTable, which are ascending."""
    parts = []
    for batch in read_rows(examples_dir, [PIXELS], rows):
        pixels = batch[PIXELS]
        parts.append(describe(pixels))
    return Features(f"edges and colours of {pixels.shape[1:]}", np.concatenate(parts))
