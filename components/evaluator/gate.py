"""Whether a model holds up against the published ones. benchmarks/seasons measures how well."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, norm

from pixelgate.components.common.wording import count, listed, points
from pixelgate.components.evaluator.evaluation import Check, Comparison
from pixelgate.components.evaluator.metrics import interval
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing
from pixelgate.components.model.margin import automatic_margin

# A routine retrain is tested every week, in several ways, and must seldom fail by chance.
_ROUTINE_SIGNIFICANCE = 0.003
_SIGNIFICANCE = 0.05
# Networks differ in how many near ties they have, so a smaller fall in credit proves nothing.
_TELLING_FALL = 0.02
_TOO_MUCH_DOUBT = 0.03
# A new class always takes some images from the one most like it, but not half of them.
_MOST_TAKEN_BY_NEW_CLASSES = 0.5
_IMBALANCE = 3


@dataclass(frozen=True)
class Gate:
    options: GateOptions
    classes: Sequence[str]
    served: Pairing
    settled: np.ndarray
    """Which of the images in `served` that version was accepted with."""
    is_routine: bool
    """Whether the data passed its review and the recipe is the served version's. Such a model
    is as good as that one unless it is shown to be worse. Any other must hold up as measured."""
    earlier: Sequence[Pairing] = ()

    @property
    def best(self) -> Pairing | None:
        """The retained version that is hardest to match, unless that is the served one."""
        best = min([self.served, *self.earlier], key=lambda each: each.change + self.margin(each))
        return None if best is self.served else best

    def margin(self, rival: Pairing) -> float:
        if self.options.margin is not None:
            return self.options.margin
        return automatic_margin(rival.theirs.mean())

    def clearly_beats(self, rival: Pairing) -> bool:
        return rival.change > self.margin(rival) + _doubt(rival)

    def against_served(self) -> Check:
        """New images add evidence, but cannot make up for a fall on the settled ones."""
        check = self._holds_up(self.served, "the served", self.is_routine)
        if check.passed and 0 < self.settled.sum() < len(self.settled):
            alone = self._holds_up(self.served.only(self.settled), "the served", self.is_routine)
            return check if alone.passed else alone
        return check

    def checks(self) -> Iterator[Check]:
        """The same objection against a second version would tell nothing new."""
        best = self.best
        holds_up = self.against_served()
        yield holds_up
        if best and holds_up.passed:
            # It may be the best by luck, so only a fall past chance counts.
            yield self._holds_up(best, "the best retained", needs_proof=True)
        keeps_classes = self._keeps_classes(self.served, "the served", self.is_routine)
        yield keeps_classes
        if best and keeps_classes.passed:
            yield self._keeps_classes(best, "the best retained", needs_proof=True)
        sizes = np.unique(self.served.labels, return_counts=True)[1]
        if sizes.max() >= _IMBALANCE * sizes.min():
            yield self._stays_balanced(self.served)
        if self.served.as_served:
            yield self._leaves_room(self.served.as_served)

    def cautions(self) -> Iterator[str]:
        """Only after a change of settings: someone is then there to act on it."""
        doubt = _doubt(self.served)
        if not self.is_routine and doubt > max(_TOO_MUCH_DOUBT, abs(self.served.change)):
            yield (
                "The network or its settings have changed, and "
                f"{count(len(self.served.rows), 'image')} cannot tell whether for the better: "
                f"chance alone moves the difference by up to {points(doubt)}. "
                "Judge the change on more images."
            )

    def compare(self, rival: Pairing) -> Comparison:
        images, ours, theirs, _ = self._by_class(rival)
        return Comparison(
            version=rival.version,
            images=len(rival.rows),
            accuracy=rival.ours.mean(),
            interval=interval(rival.ours),
            their_accuracy=rival.theirs.mean(),
            their_interval=interval(rival.theirs),
            margin=self.margin(rival),
            gained=(rival.ours > rival.theirs).sum(),
            lost=(rival.ours < rival.theirs).sum(),
            recall_change={
                self.classes[index]: (ours[index] - theirs[index]) / images[index]
                for index in np.flatnonzero(images)
            },
        )

    def _holds_up(self, rival: Pairing, role: str, needs_proof: bool) -> Check:
        change, margin = rival.change, self.margin(rival)
        passed = not self._is_worse(rival, needs_proof)
        place = f"{points(abs(change))} {'above' if change > 0 else 'below'}"
        finding = (
            f"{rival.ours.mean():.2%} is {place if change else 'level with'} {role} version "
            f"{rival.version} ({rival.theirs.mean():.2%}) on {count(len(rival.rows), 'image')}"
        )
        if _is_past(change, margin):
            finding += (
                ", which chance explains" if passed else f", past the margin of {points(margin)}"
            )
        elif not passed:
            finding += ", but only by near ties: its answers are clearly weaker"
        elif change < 0:
            finding += f", within the margin of {points(margin)}"
        name = f"As good as version {rival.version}"
        doubtful = passed and _is_past(change, margin)
        return Check(name=name, passed=passed, doubtful=doubtful, finding=f"{finding}.")

    def _is_worse(self, rival: Pairing, needs_proof: bool) -> bool:
        is_past_margin = _is_past(rival.change, self.margin(rival))
        if self.options.margin is not None:
            return is_past_margin
        fall, chance = -rival.credit_change.mean(), _chance_of_fall(rival.credit_change)
        if needs_proof:
            return is_past_margin and chance < _ROUTINE_SIGNIFICANCE
        return (is_past_margin and fall > 0) or (
            fall > _TELLING_FALL and chance < _ROUTINE_SIGNIFICANCE
        )

    def _keeps_classes(self, rival: Pairing, role: str, needs_proof: bool) -> Check:
        significance = _ROUTINE_SIGNIFICANCE if needs_proof else _SIGNIFICANCE
        lost, doubtful = self._falls(rival, self.options.class_margin, significance)
        against = f"against {role} version {rival.version}"
        if lost:
            finding = f"Recall fell {against}: {listed(lost)}."
        elif doubtful:
            finding = (
                f"Recall fell {against}, but on too few images to rule out chance: "
                f"{listed(doubtful)}."
            )
        else:
            finding = f"No class fell by over {points(self.options.class_margin)} {against}."
        name = f"No class lost since version {rival.version}"
        return Check(
            name=name, passed=not lost, doubtful=bool(doubtful and not lost), finding=finding
        )

    def _stays_balanced(self, rival: Pairing) -> Check:
        """Accuracy hardly feels the rare classes. Here every class weighs the same."""
        weights = 1 / np.bincount(rival.labels)[rival.labels]
        ours, theirs = (np.average(right, weights=weights) for right in (rival.ours, rival.theirs))
        significance = _ROUTINE_SIGNIFICANCE if self.is_routine else _SIGNIFICANCE
        is_shown = _chance_of_fall(rival.credit_change * weights) < significance
        passed = not (is_shown and _is_past(ours - theirs, max(self.margin(rival), _TELLING_FALL)))
        return Check(
            name="Rare classes count",
            passed=passed,
            finding=f"With every class weighing the same, the model scores {ours:.2%}, and "
            f"version {rival.version} scores {theirs:.2%}.",
        )

    def _leaves_room(self, rival: Pairing) -> Check:
        """Choosing among shared classes would hide a new class that swallows an old one."""
        lost, _ = self._falls(rival, _MOST_TAKEN_BY_NEW_CLASSES, _SIGNIFICANCE)
        finding = (
            f"With its new classes the model scores {rival.ours.mean():.2%}, and version "
            f"{rival.version}, which lacks them, {rival.theirs.mean():.2%}."
        )
        if lost:
            finding += f" With them, recall falls: {listed(lost)}."
        passed = not (lost or self._is_worse(rival, self.is_routine))
        return Check(name="New classes do no harm", passed=passed, finding=finding)

    def _falls(
        self, rival: Pairing, margin: float, significance: float
    ) -> tuple[list[str], list[str]]:
        """The falls in recall past `margin`, worst first: the significant ones, and the rest.

        It is McNemar's exact test, with Bonferroni's correction. The margin is there because two
        seeds trade a few points between similar classes, which a large test set finds significant.
        """
        images, ours, theirs, both = self._by_class(rival)
        gained, lost = ours - both, theirs - both
        chance = binom.cdf(gained, gained + lost, 0.5) * np.count_nonzero(images)
        fall = (lost - gained) / np.maximum(images, 1)
        significant: list[str] = []
        doubtful: list[str] = []
        for index in np.argsort(-fall)[: np.count_nonzero(fall > margin)]:
            (significant if chance[index] < significance else doubtful).append(
                f"{self.classes[index]!r} from {theirs[index] / images[index]:.0%} "
                f"to {ours[index] / images[index]:.0%}"
            )
        return significant, doubtful

    def _by_class(self, rival: Pairing) -> list[np.ndarray]:
        """The images of each class; and those that we, the rival, and both get right."""
        subsets = [slice(None), rival.ours, rival.theirs, rival.ours & rival.theirs]
        classes = len(self.classes)
        return [np.bincount(rival.labels[subset], minlength=classes) for subset in subsets]


def _is_past(change: float, margin: float) -> bool:
    return round(change + margin, 12) < 0


def _chance_of_fall(changes: np.ndarray) -> float:
    """Of a sum so low, if each image were as likely to have gained as to have lost."""
    spread = np.linalg.norm(changes)
    return float(norm.cdf(changes.sum() / spread)) if spread else 1.0


def _doubt(rival: Pairing) -> float:
    """Half the 95% interval of the difference in accuracy."""
    # One more than was seen, since a few images that agree prove little.
    disagreements = 1 + np.count_nonzero(rival.ours != rival.theirs)
    return norm.isf(_SIGNIFICANCE / 2) * math.sqrt(disagreements) / len(rival.rows)
