"""The checks on a model's scores. benchmarks/gate_simulation.py measures their error rates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom, binomtest, norm

from pixelgate.components.common.wording import count, listed, points
from pixelgate.components.evaluator.evaluation import Check, Comparison
from pixelgate.components.evaluator.metrics import interval
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing
from pixelgate.components.model.card import ModelScores

_SIGNIFICANCE = 0.05
# As wide as it can be while 10,000 images still expose 99% of models that are 2 points worse.
_WIDEST_MARGIN = 0.0115
# A new class always takes some images from the one most like it, but not half of them.
_MOST_TAKEN_BY_NEW_CLASSES = 0.5
_WIDEST_TELLING_INTERVAL = 0.05


@dataclass(frozen=True)
class Gate:
    options: GateOptions
    scores: ModelScores
    served: Pairing | None = None
    earlier: Sequence[Pairing] = ()

    @property
    def best(self) -> Pairing | None:
        """The retained version that is hardest to match, unless that is the served one."""
        rivals = [*filter(None, [self.served]), *self.earlier]
        best = min(rivals, key=lambda rival: rival.change + self.margin(rival), default=None)
        return None if best is self.served else best

    def margin(self, rival: Pairing) -> float:
        """Noise goes with the square root of the error rate, and so does the automatic margin."""
        if self.options.margin is not None:
            return self.options.margin
        error = max(1 - rival.theirs.mean(), 0.001)
        return min(_WIDEST_MARGIN, 0.03 * math.sqrt(error))

    def clearly_beats(self, rival: Pairing) -> bool:
        return rival.change > self.margin(rival) + _doubt(rival)

    def checks(self) -> Iterator[Check]:
        yield self._beats_guessing()
        rivals = [(self.served, "the served"), (self.best, "the best retained")]
        for test in (self._holds_up, self._keeps_classes):
            for check in (test(rival, role) for rival, role in rivals if rival):
                yield check
                if not check.passed:
                    break  # The same objection against a second version would tell nothing new.
        if self.served and self.served.as_served:
            yield self._leaves_room(self.served.as_served)
        if self.options.min_accuracy is not None:
            yield self._reaches_accuracy(self.options.min_accuracy)
        if self.options.min_recall is not None or self.options.min_class_recall:
            yield self._reaches_recall()

    def cautions(self) -> Iterator[str]:
        """Where the test set is too small to tell."""
        low, high = self.scores.interval
        if rival := self.served:
            images, margin, doubt = len(rival.rows), self.margin(rival), _doubt(rival)
            if doubt > max(margin, abs(rival.change + margin), 0.001):
                yield (
                    f"The test set is too small to tell the two models apart: on "
                    f"{count(images, 'image')}, chance alone moves their difference by up to "
                    f"{points(doubt)}, and the margin is {points(margin)}."
                )
        elif high - low > _WIDEST_TELLING_INTERVAL:
            yield (
                f"The test set is too small to tell much: {count(self.scores.test_images, 'image')}"
                f" put the accuracy anywhere from {low:.0%} to {high:.0%}."
            )
        needed = math.floor(math.log2(len(self.scores.per_class) / _SIGNIFICANCE)) + 1
        if few := [each.name for each in self.scores.per_class if each.test_images < needed]:
            yield f"It takes {needed} test images to show that a class is lost; " + (
                f"{listed(few, quote=True)} {'has' if len(few) == 1 else 'have'} fewer."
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
                self.scores.per_class[index].name: (ours[index] - theirs[index]) / images[index]
                for index in np.flatnonzero(images)
            },
        )

    def _beats_guessing(self) -> Check:
        accuracy, images = self.scores.accuracy, self.scores.test_images
        guessing = max(each.test_images for each in self.scores.per_class) / images
        chance = binomtest(round(accuracy * images), images, guessing, "greater").pvalue
        passed = chance < _SIGNIFICANCE
        return Check(
            name="Better than guessing",
            passed=passed,
            finding=f"{accuracy:.2%} on {count(images, 'image')} "
            f"{'beats' if passed else 'is not shown to beat'} always guessing the commonest "
            f"class ({guessing:.2%}{'' if passed else f'; p = {chance:.2f}'}).",
        )

    def _holds_up(self, rival: Pairing, role: str) -> Check:
        change, margin = rival.change, self.margin(rival)
        passed = self._within_margin(rival)
        place = f"{points(abs(change))} {'above' if change > 0 else 'below'}"
        finding = (
            f"{rival.ours.mean():.2%} is {place if change else 'level with'} {role} version "
            f"{rival.version} ({rival.theirs.mean():.2%})"
        )
        if rival.as_served or len(rival.rows) != self.scores.test_images:
            finding += f" on the {count(len(rival.rows), 'image')} that are fair to both"
        if change < 0:
            finding += f", {'within' if passed else 'past'} the margin of {points(margin)}"
        return Check(
            name=f"As good as version {rival.version}", passed=passed, finding=f"{finding}."
        )

    def _keeps_classes(self, rival: Pairing, role: str) -> Check:
        lost, doubtful = self._falls(rival, self.options.class_margin)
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
        return Check(name=name, passed=not lost, finding=finding)

    def _leaves_room(self, rival: Pairing) -> Check:
        """Choosing among shared classes would hide a new class that swallows an old one."""
        lost, _ = self._falls(rival, _MOST_TAKEN_BY_NEW_CLASSES)
        finding = (
            f"With its new classes the model scores {rival.ours.mean():.2%}, and version "
            f"{rival.version}, which lacks them, {rival.theirs.mean():.2%}."
        )
        if lost:
            finding += f" With them, recall falls: {listed(lost)}."
        passed = self._within_margin(rival) and not lost
        return Check(name="New classes do no harm", passed=passed, finding=finding)

    def _reaches_accuracy(self, floor: float) -> Check:
        passed = self.scores.accuracy >= floor
        return Check(
            name="Accuracy floor",
            passed=passed,
            finding=f"{self.scores.accuracy:.2%} {'reaches' if passed else 'is below'} "
            f"gate.min_accuracy ({floor:.2%}).",
        )

    def _reaches_recall(self) -> Check:
        recalls = {each.name: each.recall for each in self.scores.per_class}
        floors = dict.fromkeys(recalls, self.options.min_recall) | self.options.min_class_recall
        short = []
        for name, floor in floors.items():
            if name not in recalls:
                short.append(f"{name!r} is not a class")
            elif floor and (recall := recalls[name]) is None:
                short.append(f"{name!r} has no test image")
            elif floor and recall is not None and recall < floor:
                short.append(f"{name!r} has {recall:.1%} of the {floor:.1%} required")
        return Check(
            name="Recall floors",
            passed=not short,
            finding=f"Not every floor for recall is reached: {listed(short)}."
            if short
            else "Every class reaches its floor for recall.",
        )

    def _within_margin(self, rival: Pairing) -> bool:
        return round(rival.change + self.margin(rival), 12) >= 0

    def _falls(self, rival: Pairing, margin: float) -> tuple[list[str], list[str]]:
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
            (significant if chance[index] < _SIGNIFICANCE else doubtful).append(
                f"{self.scores.per_class[index].name!r} from {theirs[index] / images[index]:.0%} "
                f"to {ours[index] / images[index]:.0%}"
            )
        return significant, doubtful

    def _by_class(self, rival: Pairing) -> list[np.ndarray]:
        """The images of each class; and those that we, the rival, and both get right."""
        subsets = [slice(None), rival.ours, rival.theirs, rival.ours & rival.theirs]
        classes = len(self.scores.per_class)
        return [np.bincount(rival.labels[subset], minlength=classes) for subset in subsets]


def _doubt(rival: Pairing) -> float:
    """Half the 95% interval of the difference in accuracy."""
    # One more than was seen, since a few images that agree prove little.
    disagreements = 1 + np.count_nonzero(rival.ours != rival.theirs)
    return norm.isf(_SIGNIFICANCE / 2) * math.sqrt(disagreements) / len(rival.rows)
