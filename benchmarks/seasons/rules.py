"""The product's own review and gate, and 0.2.1's rule, on models that are held in memory."""

from dataclasses import replace

import numpy as np

from benchmarks.seasons.learners import Model
from benchmarks.seasons.pool import Filing, Pool
from pixelgate.components.common.arrays import NOWHERE, positions
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.evaluator.gate import Gate
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing, pair
from pixelgate.components.evaluator.review.accidents import Inquiry
from pixelgate.components.evaluator.review.classes import class_objections
from pixelgate.components.evaluator.review.labellings import Labellings
from pixelgate.components.pusher.options import RetentionOptions


class Rule:
    """Keeps the versions that it has let through, as retention would."""

    def __init__(self, pool: Pool, first: Model) -> None:
        self._pool, self._recent, self._anchor = pool, [first], first

    @property
    def served(self) -> Model:
        return self._recent[0]

    def objection(self, model: Model) -> str | None:
        failed = (check.name for check in self._gate(model).checks() if not check.passed)
        return next(failed, None)

    def publish(self, model: Model) -> None:
        if self._gate(model).clearly_beats(self._pairing(model, self._anchor)):
            self._anchor = model
        self._recent = [model, *self._recent][: RetentionOptions().versions - 1]

    def _gate(self, model: Model) -> Gate:
        served, *earlier = (self._pairing(model, each) for each in [*self._recent, self._anchor])
        settled = np.isin(served.rows, self.served.filing.rows)
        return Gate(GateOptions(), self._pool.classes, served, settled, True, earlier)

    def _pairing(self, model: Model, version: Model) -> Pairing:
        rows, labels = self._evidence(model, version)
        every_label = np.full(len(self._pool.labels), NOWHERE)
        every_label[rows] = labels
        rows = np.setdiff1d(rows, np.union1d(model.trained_on, version.trained_on))
        ours, theirs = (
            Answers(self._pool.classes, rows, each.probabilities[rows]) for each in (model, version)
        )
        pairing = pair(ours, theirs, 0, every_label, self._pool.classes)
        assert pairing
        return pairing

    def _evidence(self, model: Model, version: Model) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError


class Today(Rule):
    def objection(self, model: Model) -> str | None:
        return self._review(model.filing) or super().objection(model)

    def _review(self, filing: Filing) -> str | None:
        pool, served = self._pool, self.served
        names = {name: name for name in pool.classes}
        images = Labellings.between(pool.table_of(served.filing), pool.table_of(filing), names)
        assert images.classes == pool.classes
        rows = positions(images.pictures, pool.table.pictures)
        answers = np.where(images.is_new, served.predictions[rows], NOWHERE)

        held_out = ~np.isin(served.filing.rows, served.trained_on)
        labels = served.filing.labels[held_out]
        wrong = served.predictions[served.filing.rows[held_out]] != labels
        errors = {
            label: (wrong[labels == label].sum(), np.sum(labels == label)) for label in set(labels)
        }
        inquiry = Inquiry(images, 0, answers, errors, lambda chosen: pool.features[rows[chosen]])
        found = [*class_objections(images, names, answers, GateOptions())] or inquiry.objections()
        return found[0].name if found else None

    def _evidence(self, model: Model, version: Model) -> tuple[np.ndarray, np.ndarray]:
        """Test images, deleted ones too, and the version's own images if their labels stand."""
        now, before, served = model.filing, version.filing, self.served.filing
        twins = positions(now.rows, before.rows)
        is_fair = np.where(twins == NOWHERE, now.splits == TEST, before.labels[twins] == now.labels)
        is_gone = (served.splits == TEST) & ~np.isin(served.rows, now.rows)
        rows = np.concatenate([now.rows[is_fair], served.rows[is_gone]])
        return rows, np.concatenate([now.labels[is_fair], served.labels[is_gone]])


class Released(Rule):
    """0.2.1: today's test split under today's labels, and a margin with no allowance for chance."""

    def objection(self, model: Model) -> str | None:
        gate, classes = self._gate(model), len(self._pool.classes)
        before, now = (
            np.bincount(each.labels[each.splits == TRAIN], minlength=classes)
            for each in (self.served.filing, model.filing)
        )
        for label in np.flatnonzero(now < before / 4):
            shrunk = gate.served.only(gate.served.labels == label)
            if not len(shrunk.rows) or shrunk.ours.sum() < shrunk.theirs.sum() / 2:
                return "Every class is still there"
        for rival in filter(None, [gate.served, gate.best]):
            options = GateOptions(margin=gate.margin(rival))
            strict = replace(gate, options=options, served=rival, earlier=(), is_routine=False)
            holds_up, keeps_classes, *_ = replace(strict, settled=np.zeros(0, bool)).checks()
            for check in (holds_up, keeps_classes):
                if not check.passed:
                    return check.name
        return None

    def _evidence(self, model: Model, version: Model) -> tuple[np.ndarray, np.ndarray]:
        tested = model.filing.splits == TEST
        return model.filing.rows[tested], model.filing.labels[tested]
