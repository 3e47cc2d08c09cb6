"""Tells accidents from honest changes to the data. benchmarks/seasons measures how well."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import betabinom, binom

from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.common.wording import count, listed
from pixelgate.components.evaluator.objections import Objection
from pixelgate.components.evaluator.review.classes import is_misspelling
from pixelgate.components.evaluator.review.labellings import Labellings
from pixelgate.components.evaluator.review.witness import FeaturesOf, Witness

# Fewer images than this are a slip, which the audit of labels lists and no model minds.
_FEWEST_IN_BATCH = 5
_FEWEST_IN_NEW_CLASS = 10
_MOST_LOST_OF_CLASS = 1 / 3
_MOST_LOST_OF_ALL = 1 / 4

_SURPRISING = 1e-3
# Photos come in batches that are alike, so a known error rate is never trusted further than this.
_MOST_KNOWN_IMAGES = 40
# Dark or blurred images are often taken for another class too, but far less surely than its own.
_AS_SURE_AS_USUAL = 0.6
_INSEPARABLE = 0.62
# A witness that is right less often than this may just be blind to what sets a new class apart.
_TELLS_CLASSES_APART = 0.7

# In added squared error. Honest weeks stay below both; see docs/gate.md.
_HARM_TO_CLASS = 0.18
_HARM_TO_ALL = 0.015
_STANDARD_ERRORS = 3


@dataclass
class Inquiry:
    labellings: Labellings
    version: int
    served_answers: np.ndarray
    """The served model's class for each row that is new or is in a new class; else NOWHERE."""
    served_errors: Mapping[int, tuple[int, int]]
    """For each class, the served model's mistakes and its test images."""
    features_of: FeaturesOf

    def objections(self) -> list[Objection]:
        """The plainest cause alone: one accident shows in several ways."""
        if not (self.labellings.was_there ^ self.labellings.is_there).any():
            return []
        of_new_classes = [*self._second_names()] or [*self._unsorted()]
        found = [*self._losses(), *self._wrong_moves(), *self._misfiled(), *of_new_classes]
        return found or list(self._scrambled()) or list(self._harm())

    @cached_property
    def _witness(self) -> Witness:
        return Witness(
            self.labellings, self.features_of, self._disputed | self.labellings.is_relabelled
        )

    @cached_property
    def _disputed(self) -> np.ndarray:
        return (self.served_answers != NOWHERE) & (self.served_answers != self.labellings.labels)

    def _losses(self) -> Iterator[Objection]:
        """Images that were replaced by new ones, or moved to another class, are not lost."""
        images = self.labellings
        gone, before = images.is_gone, images.count(images.was_there)
        lost = images.count(gone) - images.count(images.is_new)
        is_many = (lost >= _FEWEST_IN_BATCH) | ((lost > 1) & (lost > before / 2))
        classes = np.flatnonzero(is_many & (lost > _MOST_LOST_OF_CLASS * before))
        if lost.sum() >= _FEWEST_IN_BATCH and lost.sum() > _MOST_LOST_OF_ALL * before.sum():
            classes = np.flatnonzero(lost > 0)
        if not len(classes):
            return
        classes = classes[np.argsort(-lost[classes] / before[classes], kind="stable")]
        now = images.count(images.is_there)
        falls = [
            f"{images.classes[each]!r} from {before[each]:,} to {now[each]:,}" for each in classes
        ]
        yield Objection(
            name="Images are missing",
            finding=f"Many images of version {self.version} are gone, counting copies of a "
            f"picture once: {listed(falls)}.",
            advice="Restore them, or let the copy or sync finish.",
            images=images.disputed(gone & np.isin(images.labels, classes)),
        )

    def _wrong_moves(self) -> Iterator[Objection]:
        """A correction moves towards the held-out answer, and an accident away from it."""
        images = self.labellings
        moved = images.is_relabelled & images.is_of_known_class
        batches = [
            moved & (images.earlier_labels == old) & (images.labels == new)
            for old, new in _common_pairs(images.earlier_labels[moved], images.labels[moved])
        ]
        wrong = [batch for batch in batches if self._moves_away(batch)]
        if not wrong and moved.sum() >= _FEWEST_IN_BATCH and self._moves_away(moved):
            wrong = [moved]
        for batch in wrong:
            old, new = (
                listed([images.classes[each] for each in np.unique(labels[batch])], quote=True)
                for labels in (images.earlier_labels, images.labels)
            )
            yield Objection(
                name="Labels have changed for the worse",
                finding=f"{count(batch.sum(), 'image')} went from {old} to {new}, but most still "
                f"look like the class that they left: {_examples(images.names[batch])}.",
                advice="Give them their labels back.",
                images=images.disputed(batch, images.earlier_labels),
            )

    def _moves_away(self, moved: np.ndarray) -> bool:
        images = self.labellings
        if not _are_mostly_positive(
            self._witness.leads(moved, images.earlier_labels, images.labels)
        ):
            return False
        # The images of a batch that was misfiled vouch for each other, so leave them all out.
        # That is fair only while most of their old class stays to stand for it.
        left = np.bincount(images.earlier_labels[moved], minlength=len(images.classes))
        if np.any(left > images.count(images.was_there) / 2):
            return True
        return not _are_mostly_positive(self._witness.leads_of_new_labels(moved))

    def _misfiled(self) -> Iterator[Objection]:
        """Scattered disagreement is hard examples. A run of one class taken for another is not."""
        images = self.labellings
        disputed = self._disputed & images.is_new & images.is_of_known_class
        for label, likely in _common_pairs(images.labels[disputed], self.served_answers[disputed]):
            filed = images.is_new & (images.labels == label)
            batch = filed & (self.served_answers == likely)
            if self._is_misfiled(batch, filed, label, likely):
                yield Objection(
                    name="A batch looks misfiled",
                    finding=f"Version {self.version} takes {batch.sum():,} of the "
                    f"{count(filed.sum(), 'new image')} in {images.classes[label]!r} for "
                    f"{images.classes[likely]!r}: {_examples(images.names[batch])}.",
                    advice=f"Look at them, and move the misfiled to {images.classes[likely]!r}.",
                    images=images.disputed(batch, self.served_answers),
                )

    def _is_misfiled(self, batch: np.ndarray, filed: np.ndarray, label: int, likely: int) -> bool:
        images, witness = self.labellings, self._witness
        # The served model is the better judge, but the witness's habits are far better known.
        own = images.was_there & (images.labels == label) & (witness.answers != NOWHERE)
        usual = np.sum(witness.answers[own] == likely), own.sum()
        chance = min(
            _chance_of(batch.sum(), filed.sum(), *self.served_errors.get(label, (0, 0))),
            _chance_of(np.sum(witness.answers[batch] == likely), filed.sum(), *usual),
        )
        if chance > 0.1:
            return False
        harm = witness.harm.added_error[witness.harm.labels == likely]
        if _is_above(harm, _HARM_TO_CLASS):
            return True
        leads = witness.leads(batch, likely, label)
        usual_leads = witness.leads(images.is_settled & (images.labels == likely), likely, label)
        return chance < _SURPRISING and _are_as_sure(leads, usual_leads)

    def _scrambled(self) -> Iterator[Objection]:
        """A labels file whose rows have slipped is wrong all over, and in no one direction."""
        images = self.labellings
        filed = images.is_new & images.is_of_known_class
        if np.sum(filed & self._disputed) < _FEWEST_IN_BATCH:
            return
        witness = self._witness
        any_other = (images.labels + 1) % len(images.classes)
        usual_lead = np.median(witness.leads(images.is_settled, images.labels, any_other))
        is_far_off = witness.shortfalls > _AS_SURE_AS_USUAL * usual_lead
        batch = filed & self._disputed & is_far_off
        if batch.sum() < _FEWEST_IN_BATCH:
            return
        # The images of a class that had few are far off as a rule, so each goes by its own class.
        known = images.is_settled & (witness.answers != NOWHERE)
        usual = _in_mix(images.count(filed), images.count(known & is_far_off), images.count(known))
        if _chance_of(batch.sum(), filed.sum(), *usual) < _SURPRISING:
            yield Objection(
                name="Many new labels look wrong",
                finding=f"The labels of {batch.sum():,} of the {count(filed.sum(), 'new image')} "
                f"are far from what version {self.version} takes them for: "
                f"{_examples(images.names[batch])}.",
                advice="Check how they were labelled.",
                images=images.disputed(batch, self.served_answers),
            )

    def _second_names(self) -> Iterator[Objection]:
        """A mistyped folder is a new class that nothing tells from an old one."""
        images = self.labellings
        fresh = ~images.is_of_known_class & (self.served_answers != NOWHERE)
        for label, likely in _common_pairs(images.labels[fresh], self.served_answers[fresh]):
            filed = fresh & (images.labels == label)
            taken = np.sum(self.served_answers[filed] == likely)
            if taken < 0.6 * filed.sum():
                continue
            old = images.is_there & (images.labels == likely)
            new_name, old_name = images.classes[label], images.classes[likely]
            new_class = f"the {count(filed.sum(), 'image')} of the new class {new_name!r}"
            # One day's photos can be told from the rest of their class, so the name counts too.
            if is_misspelling(new_name, old_name, images.classes):
                finding = f"Version {self.version} takes {new_class} for {old_name!r}"
            elif (
                taken >= _FEWEST_IN_NEW_CLASS
                and self._witness.separability(filed, old) < _INSEPARABLE
            ):
                finding = f"Nothing tells {new_class} from those of {old_name!r}"
            else:
                continue
            yield Objection(
                name="A new class looks like an old one",
                finding=f"{finding}: {_examples(images.names[filed])}.",
                advice=f"If they are one class, move them to {old_name!r}.",
                images=images.disputed(filed, self.served_answers),
            )

    def _unsorted(self) -> Iterator[Objection]:
        """A folder that was dropped in unsorted is a new class with no look of its own."""
        images = self.labellings
        fresh = ~images.is_of_known_class & (self.served_answers != NOWHERE)
        old = images.is_there & images.is_of_known_class
        for label in np.flatnonzero(images.count(fresh) >= _FEWEST_IN_NEW_CLASS):
            filed = fresh & (images.labels == label)
            if self._witness.accuracy < _TELLS_CLASSES_APART:
                return
            if self._witness.separability(filed, old) < _INSEPARABLE:
                yield Objection(
                    name="A new class looks unsorted",
                    finding=f"The {count(filed.sum(), 'image')} of the new class "
                    f"{images.classes[label]!r} look like a mix of the other classes: "
                    f"{_examples(images.names[filed])}.",
                    advice="Sort them into those classes, or move them out of the data.",
                    images=images.disputed(filed, self.served_answers),
                )

    def _harm(self) -> Iterator[Objection]:
        """Whatever the cause, today's data must teach the settled images as well as before."""
        images = self.labellings
        doubted = (self._disputed | images.is_relabelled) & images.is_of_known_class
        gone = images.is_gone
        if (doubted | gone).sum() < _FEWEST_IN_BATCH:
            return
        harm = self._witness.harm
        if not _is_above(harm.added_error, _HARM_TO_ALL):
            return
        causes = {
            f"version {self.version} disagrees with the labels of": doubted & images.is_new,
            "labels have changed for": doubted & images.is_relabelled,
            "the data has lost": gone,
        }
        told = [
            f"{text} {count(rows.sum(), 'image')}" for text, rows in causes.items() if rows.any()
        ]
        suggestions = np.where(images.is_new, self.served_answers, images.earlier_labels)
        yield Objection(
            name="The changes do harm",
            finding=f"What a model learns from today's data fits the images of version "
            f"{self.version} clearly worse than before: {', and '.join(told)} "
            f"({_examples(images.names[doubted | gone])}).",
            advice="Check the new labels, and restore what is missing.",
            images=[*images.disputed(doubted, suggestions), *images.disputed(gone)],
        )


def _common_pairs(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    """The pairs that come up often enough to be a batch, the commonest first."""
    pairs = Counter(zip(first.tolist(), second.tolist(), strict=True))
    return [pair for pair, images in pairs.most_common() if images >= _FEWEST_IN_BATCH]


def _in_mix(mix: np.ndarray, mistakes: np.ndarray, images: np.ndarray) -> tuple[float, float]:
    """The classes' mistakes and images, pooled as the evidence on so many new images of each."""
    shares, images = mix / mix.sum(), np.maximum(images, 1)
    effective_images = 1 / np.sum(shares**2 / images)
    return effective_images * np.sum(shares * mistakes / images), effective_images


def _chance_of(mistakes: int, images: int, known_mistakes: float, known_images: float) -> float:
    """Of so many mistakes or more, from a model whose rate is known only from a few images."""
    trust = min(1, _MOST_KNOWN_IMAGES / max(known_images, 1))
    wrong, right = trust * known_mistakes + 0.25, trust * (known_images - known_mistakes) + 2
    return float(betabinom.sf(mistakes - 1, images, wrong, right))


def _are_mostly_positive(values: np.ndarray) -> bool:
    """By a sign test at 5%."""
    return binom.sf(np.sum(values > 0) - 1, len(values), 0.5) < 0.05


def _are_as_sure(leads: np.ndarray, usual_leads: np.ndarray) -> bool:
    """Where the witness knows none of the images, the served model's word stands."""
    if not (len(leads) and len(usual_leads)):
        return True
    return bool(np.median(leads) >= _AS_SURE_AS_USUAL * np.median(usual_leads))


def _is_above(values: np.ndarray, limit: float) -> bool:
    """Whether their mean is past the limit, and too far above zero for chance."""
    if len(values) < _FEWEST_IN_BATCH:
        return False
    return values.mean() > max(limit, _STANDARD_ERRORS * values.std(ddof=1) / np.sqrt(len(values)))


def _examples(names: np.ndarray) -> str:
    return listed(sorted(names), most=3)
