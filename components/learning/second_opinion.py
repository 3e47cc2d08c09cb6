"""Answers for labelled images, each from a kernel head that has not seen that image's label."""

import numpy as np

from pixelgate.components.common.arrays import NOWHERE, positions
from pixelgate.components.learning.kernel import MOST_DIRECTIONS, KernelRidge

MOST_PICTURES = 3000
RIDGE = 0.3


def in_sample(pictures: np.ndarray) -> np.ndarray:
    """Which of the pictures the head is fitted to. As data grows, no old picture enters."""
    # The high bits chose the split.
    draws = pictures & 0xFFFFFFFF
    return draws <= np.unique(draws)[:MOST_PICTURES].max(initial=0)


def unseen_scores(
    features: np.ndarray,
    labels: np.ndarray,
    classes: int,
    *,
    pictures: np.ndarray,
    groups: np.ndarray,
    taught: np.ndarray,
    most_directions: int = MOST_DIRECTIONS,
) -> np.ndarray:
    """[images, classes], fitted where `taught`. No picture is scored by a fit that has seen it."""
    scores = np.zeros((len(features), classes), np.float32)
    if not taught.any():
        return scores
    fit = KernelRidge(features[taught], labels[taught], classes, most_directions)
    twins = positions(pictures, pictures[taught])
    seen = twins != NOWHERE
    scores[seen] = fit.held_out(groups[taught], RIDGE)[twins[seen]]
    if not seen.all():
        scores[~seen] = fit.head(RIDGE).scores(features[~seen])
    return scores
