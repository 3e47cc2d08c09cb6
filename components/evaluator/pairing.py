"""Lines up two models' answers image by image, with classes matched by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pixelgate.components.evaluator.metrics import Answers


@dataclass(frozen=True)
class Pairing:
    """Whether the candidate and a published version are right, on images that neither trained on.

    More classes make a harder task, so both choose only among the classes that they share.
    """

    version: int
    rows: np.ndarray
    labels: np.ndarray
    """Positions in the candidate's classes."""
    ours: np.ndarray
    theirs: np.ndarray
    as_served: "Pairing | None" = None
    """If the candidate has new classes: all images, and the answers that it would really give."""

    @property
    def change(self) -> float:
        return float(self.ours.mean() - self.theirs.mean())


def current_names(
    names: Sequence[str], classes: Sequence[str], renamed: Mapping[str, str]
) -> list[str]:
    """What an earlier version's classes are called now."""
    return [name if name in classes else renamed.get(name, name) for name in names]


def pair(
    candidate: Answers, other: Answers, version: int, labels: np.ndarray, renamed: Mapping[str, str]
) -> Pairing | None:
    """`labels` covers the whole test split. None if the two have nothing to be compared on."""
    position = {name: index for index, name in enumerate(candidate.classes)}
    names = current_names(other.classes, candidate.classes, renamed)
    their_classes = np.array([position.get(name, -1) for name in names])
    shared = np.isin(np.arange(len(candidate.classes)), their_classes)

    rows, our_rows, their_rows = np.intersect1d(candidate.rows, other.rows, return_indices=True)
    truth = labels[rows]
    known = shared[truth]
    if not known.any():
        return None
    ours = _best_among(candidate, shared)[our_rows] == truth
    theirs = their_classes[_best_among(other, their_classes >= 0)[their_rows]] == truth
    as_served = None
    if not shared.all():
        as_served = Pairing(version, rows, truth, candidate.predictions[our_rows] == truth, theirs)
    return Pairing(version, rows[known], truth[known], ours[known], theirs[known], as_served)


def _best_among(answers: Answers, allowed: np.ndarray) -> np.ndarray:
    if allowed.all():
        return answers.predictions
    return np.where(allowed, answers.probabilities, -1).argmax(1)
