"""Lines up two models' answers image by image, with classes matched by name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.evaluator.metrics import Answers

_SMALLEST_PROBABILITY = 1e-30
# An answer earns full credit once it leads by this share of the model's usual lead.
_DECISIVE_LEAD = 0.4


@dataclass(frozen=True)
class Pairing:
    """Whether the candidate and a published version are right, on images that are fair to both.

    More classes make a harder task, so both choose only among the classes that they share.
    """

    version: int
    rows: np.ndarray
    labels: np.ndarray
    """Positions in the candidate's classes."""
    ours: np.ndarray
    theirs: np.ndarray
    credit_change: np.ndarray
    """Like `ours` less `theirs`, but a near tie earns about half, whichever way it falls. Most
    of what chance does to accuracy, it does to near ties."""
    as_served: "Pairing | None" = None
    """If the candidate has new classes: all images, and the answers that it would really give."""

    @property
    def change(self) -> float:
        return float(self.ours.mean() - self.theirs.mean())

    def only(self, chosen: np.ndarray) -> "Pairing":
        columns = self.rows, self.labels, self.ours, self.theirs, self.credit_change
        rows, labels, ours, theirs, credit_change = (column[chosen] for column in columns)
        return Pairing(self.version, rows, labels, ours, theirs, credit_change, self.as_served)


def pair(
    candidate: Answers, other: Answers, version: int, labels: np.ndarray, names: Sequence[str]
) -> Pairing | None:
    """`labels` covers all the evidence, and `names` are today's for the other's classes.

    None if the two have nothing to be compared on.
    """
    position = {name: index for index, name in enumerate(candidate.classes)}
    their_classes = np.array([position.get(name, NOWHERE) for name in names])
    every = np.arange(len(candidate.classes))
    shared = np.isin(every, their_classes)

    rows, our_rows, their_rows = np.intersect1d(candidate.rows, other.rows, return_indices=True)
    truth = labels[rows]
    known = shared[truth]
    if not known.any():
        return None
    our_answers = candidate.probabilities[our_rows]
    theirs, their_credit = _marks(other.probabilities[their_rows], their_classes, truth)

    def against_theirs(our_classes: np.ndarray, as_served: Pairing | None = None) -> Pairing:
        ours, credit = _marks(our_answers, our_classes, truth)
        return Pairing(version, rows, truth, ours, theirs, credit - their_credit, as_served)

    as_served = None if shared.all() else against_theirs(every)
    return against_theirs(np.where(shared, every, NOWHERE), as_served).only(known)


def _marks(
    probabilities: np.ndarray, classes: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each answer is right, and its credit from 0 to 1, which no temperature changes.

    `classes` has the class that each column counts as, or NOWHERE if it may not be chosen.
    """
    allowed = np.where(classes == NOWHERE, -1, probabilities)
    is_true = classes == truth[:, None]
    of_truth, of_others = (
        np.log(np.where(columns, allowed, 0).max(1).clip(_SMALLEST_PROBABILITY))
        for columns in (is_true, ~is_true)
    )
    leads = of_truth - of_others
    decisive = _DECISIVE_LEAD * np.median(np.abs(leads)) + 1e-9
    return classes[allowed.argmax(1)] == truth, np.clip(0.5 + leads / decisive / 2, 0, 1)
