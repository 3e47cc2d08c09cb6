"""Checks that no served class leaves production, or changes its name, unannounced."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

import numpy as np

from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.common.wording import listed
from pixelgate.components.evaluator.objections import Objection
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.review.labellings import Labellings

_MOST_VOTES = 0.7
_ALIKE_IN_SPELLING = 0.8


def class_objections(
    images: Labellings,
    names: Mapping[str, str],
    served_answers: np.ndarray,
    options: GateOptions,
) -> Iterator[Objection]:
    """`names` has today's name for each served class that is meant to stay."""
    present = {images.classes[label] for label in np.unique(images.labels[images.is_there])}
    went_to = _lookalikes(images, served_answers) | _destinations(images)
    successors = {old: went_to[now] for old, now in names.items() if now in went_to}

    if gone := [old for old, now in names.items() if now not in present]:
        renamed = {old: successors[old] for old in gone if old in successors}
        flags = _flag("renamed_classes", options.renamed_classes | renamed) if renamed else ""
        if removed := [old for old in gone if old not in renamed]:
            flags += _flag("removed_classes", [*options.removed_classes, *removed])
        yield Objection(
            name="A class is missing",
            finding=f"The served model knows {listed(gone, quote=True)}, which the data no "
            "longer has.",
            advice=f"Restore what is missing or, if that is meant, say so with{flags}.",
        )

    # A class that gives most of its images to another, and gets most of another's.
    swapped = {old: new for old, new in successors.items() if names[old] in successors.values()}
    swapped = {old: new for old, new in swapped.items() if old not in gone}
    if swapped:
        moves = [f"from {names[old]!r} to {new!r}" for old, new in swapped.items()]
        left = [images.classes.index(names[old]) for old in swapped]
        moved = images.is_relabelled & np.isin(images.earlier_labels, left)
        yield Objection(
            name="Classes have changed names",
            finding=f"Whole classes have moved: {listed(moves)}.",
            advice="Give them their names back or, if the old names were wrong, say so with"
            f"{_flag('renamed_classes', options.renamed_classes | swapped)}.",
            images=images.disputed(moved, images.earlier_labels),
        )


def is_misspelling(new: str, old: str, classes: Sequence[str]) -> bool:
    """Not where names are alike by design: `A` and `a`, `bay1` and `bay10`, or a whole series."""
    if len(old) == 1 or [*filter(str.isdigit, new)] != [*filter(str.isdigit, old)]:
        return False
    likeness = {
        name: SequenceMatcher(None, name.casefold().strip(), old.casefold()).ratio()
        for name in classes
        if name != old
    }
    of_new = likeness.pop(new)
    return of_new >= _ALIKE_IN_SPELLING and of_new > max(likeness.values(), default=0)


def _destinations(images: Labellings) -> dict[str, str]:
    """For each class, the other one that most of its remaining pictures have moved to."""
    remaining = images.count(images.was_there & ~images.is_gone)
    staying = images.count(images.was_there & images.is_there)
    moved, found = images.is_relabelled, {}
    for old in np.flatnonzero(staying < remaining / 2):
        arrivals = images.count(moved & (images.earlier_labels == old))
        if arrivals.max() > remaining[old] / 2:
            found[images.classes[old]] = images.classes[arrivals.argmax()]
    return found


def _lookalikes(images: Labellings, served_answers: np.ndarray) -> dict[str, str]:
    """For each class that is gone, the new class that the served model takes for it."""
    fresh = ~images.is_of_known_class & (served_answers != NOWHERE)
    sizes, found = images.count(images.is_there), {}
    for new in np.unique(images.labels[fresh]):
        votes = np.bincount(served_answers[fresh & (images.labels == new)])
        if votes.max() > _MOST_VOTES * votes.sum() and not sizes[votes.argmax()]:
            found[images.classes[votes.argmax()]] = images.classes[new]
    return found


def _flag(key: str, value: object) -> str:
    return f" --set {shlex.quote(f'gate.{key}={json.dumps(value, ensure_ascii=False)}')}"
