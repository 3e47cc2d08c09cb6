"""How accuracy rises as the least confident answers are set aside for a person to look at."""

import numpy as np
from pydantic import BaseModel

_TARGETS = (0.95, 0.99)
_POINTS = 50
_STEPS = 10_000  # A threshold is printed to four digits, and must hold as printed.


class Cut(BaseModel):
    """The answers whose confidence is at least `threshold`."""

    threshold: float
    coverage: float
    """Their share of all answers."""
    accuracy: float


class Target(BaseModel):
    accuracy: float
    cut: Cut | None
    """The one that sets aside the fewest answers. None if no cut shows this accuracy."""


class Coverage(BaseModel):
    curve: list[Cut]
    targets: list[Target]


def measure_coverage(confidence: np.ndarray, right: np.ndarray) -> Coverage:
    steps = np.floor(confidence.astype(float) * _STEPS).astype(int)
    thresholds = np.unique(steps)
    # From each threshold up. The lowest comes first, and keeps every answer.
    kept, hits = (
        np.cumsum(np.bincount(steps, weights)[thresholds][::-1])[::-1] for weights in (None, right)
    )

    def cut(index: int) -> Cut:
        return Cut(
            threshold=thresholds[index] / _STEPS,
            coverage=kept[index] / len(right),
            accuracy=hits[index] / kept[index],
        )

    def target(accuracy: float) -> Target:
        # Ten right answers do not show 99%: it takes enough that one could have been wrong.
        reaching = np.flatnonzero((hits / kept >= accuracy) & (kept >= round(1 / (1 - accuracy))))
        return Target(accuracy=accuracy, cut=cut(reaching[0]) if len(reaching) else None)

    marks = np.quantile(steps, np.arange(_POINTS) / _POINTS, method="lower")
    curve = [cut(index) for index in np.unique(np.searchsorted(thresholds, marks))]
    return Coverage(curve=curve, targets=[target(accuracy) for accuracy in _TARGETS])
