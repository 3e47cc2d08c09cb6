"""Tells which images are copies of one another, or of an image that is labelled already."""

from collections.abc import Sequence

import numpy as np

from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.images.near_copies import find_copies
from pixelgate.components.images.shape import ImageShape


def sort_out_copies(
    images: Looks, labelled: Sequence[Looks], shape: ImageShape
) -> tuple[np.ndarray, np.ndarray]:
    """For each image: whether it is the first of its picture, and whether that is labelled."""
    form = images.thumbnails.shape[1:]
    together = Looks.joined(
        [images, *(old for old in labelled if old.thumbnails.shape[1:] == form)]
    )
    # A crowd of exact copies would hide the near ones, so each is shown once.
    _, once, exact = np.unique(together.pixel_hashes, return_index=True, return_inverse=True)
    pictures = find_copies(together.thumbnails[once], shape)[exact]
    ours, of_labelled = np.split(pictures, [len(images.pixel_hashes)])
    is_first = np.zeros(len(ours), bool)
    is_first[np.unique(ours, return_index=True)[1]] = True
    return is_first, np.isin(ours, of_labelled)
