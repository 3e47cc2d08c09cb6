"""Checks that no served class leaves production unannounced."""

import json
import shlex
from collections.abc import Mapping

import numpy as np

from pixelgate.components.common.wording import listed
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import current_names
from pixelgate.components.model.card import ClassScore, ModelCard, ModelScores

_NAME = "Every class is still there"


def check_classes(
    scores: ModelScores, served: ModelCard, lookalikes: Mapping[str, str], options: GateOptions
) -> Check:
    """Goes by the served model's card, since a class that is gone has no test image to fail."""
    now = {each.name: each for each in scores.per_class}
    names = current_names(served.classes, list(now), options.renamed_classes)
    name_now = dict(zip(served.classes, names, strict=True))
    wanted = {old: new for old, new in name_now.items() if old not in options.removed_classes}

    problems = []
    if gone := [old for old, new in wanted.items() if new not in now]:
        renamed = {old: lookalikes[old] for old in gone if old in lookalikes}
        flags = _flag("renamed_classes", options.renamed_classes | renamed) if renamed else ""
        if removed := [old for old in gone if old not in renamed]:
            flags += _flag("removed_classes", [*options.removed_classes, *removed])
        problems.append(
            f"The served model knows {listed(gone, quote=True)}, which the data no longer has. "
            f"If that is meant, say so with{flags}."
        )
    if starved := [
        f"{before.name!r} from {before.train_images:,} to {after.train_images:,}"
        for before in (served.scores.per_class if served.scores else [])
        if before.name in wanted and (after := now.get(wanted[before.name]))
        if _is_starved(before, after)
    ]:
        problems.append(
            f"Most training images are gone for {listed(starved)}, and the model "
            "is not shown to know what is left."
        )
    if problems:
        return Check(name=_NAME, passed=False, finding=" ".join(problems))

    changes = {
        "Added": [name for name in now if name not in names],
        "Removed as asked": [old for old, new in name_now.items() if new not in now],
        "Renamed as asked": [old for old, new in name_now.items() if new != old and new in now],
    }
    finding = " ".join(
        f"{verb}: {listed(which, quote=True)}." for verb, which in changes.items() if which
    )
    return Check(name=_NAME, passed=True, finding=finding or "The classes are the served model's.")


def find_lookalikes(candidate: Answers, served: Answers, labels: np.ndarray) -> dict[str, str]:
    """For each served class, the new class that looks like it renamed, if one does."""
    lookalikes = {}
    for index, name in enumerate(candidate.classes):
        if name not in served.classes:
            votes = np.bincount(served.predictions[labels[served.rows] == index], minlength=1)
            if votes.max() > 0.7 * votes.sum():
                lookalikes[served.classes[int(votes.argmax())]] = name
    return lookalikes


def _is_starved(before: ClassScore, after: ClassScore) -> bool:
    """A folder that synced only in part leaves too few test images for any test to object."""
    if after.train_images >= before.train_images / 4:
        return False
    return after.recall is None or after.recall < (before.recall or 0) / 2


def _flag(key: str, value: object) -> str:
    return f" --set {shlex.quote(f'gate.{key}={json.dumps(value, ensure_ascii=False)}')}"
