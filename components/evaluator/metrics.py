"""The figures that describe one model's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import binomtest

from pixelgate.components.evaluator.evaluation import Confusion, ReliabilityBin
from pixelgate.components.model.card import ClassScore, ModelScores

_RELIABILITY_BINS = 15


@dataclass(frozen=True)
class Answers:
    """A model's answers to images that it never trained on, or as if it had not."""

    classes: Sequence[str]
    rows: np.ndarray
    """Those images' positions in the table of evidence, ascending."""
    probabilities: np.ndarray

    @cached_property
    def predictions(self) -> np.ndarray:
        return self.probabilities.argmax(1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(1)

    def only(self, rows: np.ndarray) -> "Answers":
        chosen = np.isin(self.rows, rows)
        return Answers(self.classes, self.rows[chosen], self.probabilities[chosen])

    def joined(self, other: "Answers") -> "Answers":
        """Where both have a row, this one's answer stands."""
        rows, first = np.unique(np.concatenate([self.rows, other.rows]), return_index=True)
        probabilities = np.concatenate([self.probabilities, other.probabilities])
        return Answers(self.classes, rows, probabilities[first])


def interval(right: np.ndarray) -> tuple[float, float]:
    low, high = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return float(low), float(high)


def measure(answers: Answers, labels: np.ndarray, train_images: Mapping[str, int]) -> ModelScores:
    """`labels` has a position in `answers.classes` for each answer."""
    right = answers.predictions == labels
    tested, given, hits = (
        np.bincount(values, minlength=len(answers.classes)).tolist()
        for values in (labels, answers.predictions, labels[right])
    )
    bins = reliability(answers.confidence, right)
    gaps = sum(each.images * abs(each.accuracy - each.confidence) for each in bins)
    return ModelScores(
        accuracy=right.mean(),
        interval=interval(right),
        test_images=len(right),
        calibration_error=gaps / len(right),
        per_class=[
            ClassScore(
                name=name,
                train_images=train_images.get(name, 0),
                test_images=tested[index],
                precision=hits[index] / given[index] if given[index] else None,
                recall=hits[index] / tested[index] if tested[index] else None,
            )
            for index, name in enumerate(answers.classes)
        ],
    )


def reliability(confidence: np.ndarray, right: np.ndarray) -> list[ReliabilityBin]:
    """Equal ranges of confidence, less the empty ones."""
    bins = np.minimum((confidence * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
    return [
        ReliabilityBin(
            confidence=confidence[inside].mean(dtype=float),
            accuracy=right[inside].mean(),
            images=inside.sum(),
        )
        for inside in (bins == index for index in np.unique(bins))
    ]


def confusions(labels: np.ndarray, predictions: np.ndarray) -> list[Confusion]:
    cells, counts = np.unique(np.stack([labels, predictions], 1), axis=0, return_counts=True)
    return [Confusion(*cell) for cell in np.column_stack([cells, counts]).tolist()]
