"""A second opinion on every image, from a model that has not seen its label.

A network has memorised what it trained on, and is tested on a tenth of the images. The witness is
a kernel head on features that owe nothing to labels, so it can leave out each image in turn. It
has no randomness: two of its fits differ only because their data does.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.evaluator.review.labellings import Labellings
from pixelgate.components.learning.kernel import KernelRidge
from pixelgate.components.learning.second_opinion import (
    MOST_PICTURES,
    RIDGE,
    in_sample,
    unseen_scores,
)

FeaturesOf = Callable[[np.ndarray], np.ndarray]
"""The features of rows of the Labellings; NaN for a deleted image of which none were kept."""


class Harm(NamedTuple):
    """What today's data does to the answers for settled images."""

    labels: np.ndarray
    added_error: np.ndarray
    """Squared error with today's data, less that with the earlier data."""
    right_before: np.ndarray
    right_now: np.ndarray


class Witness:
    def __init__(self, labellings: Labellings, features_of: FeaturesOf, disputed: np.ndarray):
        """Of large data it knows a sample, and some more of the `disputed` rows."""
        self._all = labellings
        sampled = in_sample(labellings.pictures)
        more = np.flatnonzero(disputed & ~sampled)[:MOST_PICTURES]
        rows = np.union1d(np.flatnonzero(sampled), more)
        features = features_of(rows)
        has_features = ~np.isnan(features[:, 0])
        self._rows, self._features = rows[has_features], features[has_features]
        self._sampled = sampled[self._rows]

    @cached_property
    def scores(self) -> np.ndarray:
        """A row for each image that it knows, going by the earlier labels alone."""
        return self._scores_from(self._all.was_there)

    @cached_property
    def answers(self) -> np.ndarray:
        """The best class for each row of the Labellings, or NOWHERE."""
        answers = np.full(len(self._all), NOWHERE)
        answers[self._rows] = self.scores.argmax(1)
        return answers

    @cached_property
    def accuracy(self) -> float:
        """On the earlier images that it knows."""
        known = self._all.was_there & (self.answers != NOWHERE)
        return float(np.sum(known & (self.answers == self._all.labels)) / max(known.sum(), 1))

    @cached_property
    def shortfalls(self) -> np.ndarray:
        """For each row of the Labellings, how far its label is behind the best class; else 0."""
        shortfalls = np.zeros(len(self._all))
        of_label = self.scores[np.arange(len(self._rows)), self._all.labels[self._rows]]
        shortfalls[self._rows] = self.scores.max(1) - of_label
        return shortfalls

    def leads(
        self, chosen: np.ndarray, one: np.ndarray | int, other: np.ndarray | int
    ) -> np.ndarray:
        """By how much it prefers class `one` to `other`, for the chosen rows that it knows."""
        known = np.flatnonzero(chosen[self._rows])
        rows = self._rows[known]
        one, other = (np.broadcast_to(each, len(self._all))[rows] for each in (one, other))
        return self.scores[known, one] - self.scores[known, other]

    def leads_of_new_labels(self, moved: np.ndarray) -> np.ndarray:
        """By how much it prefers the new labels to the old, having seen none of these pictures."""
        images = self._all
        scores = self._scores_from(
            images.was_there & ~np.isin(images.pictures, images.pictures[moved])
        )
        known = np.flatnonzero(moved[self._rows])
        rows = self._rows[known]
        return scores[known, images.labels[rows]] - scores[known, images.earlier_labels[rows]]

    @cached_property
    def harm(self) -> Harm:
        """New classes are left out, since they make a harder task."""
        after = self._scores_from(self._all.is_there & self._all.is_of_known_class)
        settled = self._all.is_settled[self._rows] & self._sampled
        labels = self._all.labels[self._rows[settled]]
        targets = np.arange(len(self._all.classes)) == labels[:, None]
        before, after = self.scores[settled], after[settled]
        added = np.square(after - targets).sum(1) - np.square(before - targets).sum(1)
        return Harm(labels, added, before.argmax(1) == labels, after.argmax(1) == labels)

    def separability(self, one: np.ndarray, other: np.ndarray) -> float:
        """The area under the ROC curve for telling two sets of rows apart. A half is chance."""
        known = np.flatnonzero((one | other)[self._rows])
        is_one = one[self._rows[known]]
        if is_one.all() or not is_one.any():
            return 1.0
        fit = KernelRidge(self._features[known], is_one.astype(int), 2)
        scores = fit.held_out(self._all.groups[self._rows[known]], RIDGE)
        return float(roc_auc_score(is_one, scores[:, 1] - scores[:, 0]))

    def _scores_from(self, taught: np.ndarray) -> np.ndarray:
        rows = self._rows
        return unseen_scores(
            self._features,
            self._all.labels[rows],
            len(self._all.classes),
            pictures=self._all.pictures[rows],
            groups=self._all.groups[rows],
            taught=taught[rows] & self._sampled,
        )
