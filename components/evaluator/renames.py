"""What the classes of an earlier version are called today."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE


def _destinations(before: ImageTable, now: ImageTable) -> dict[str, str]:
    """For each earlier class, the label that most of its remaining images have today."""
    rows = before.rows_of(now)
    known = np.flatnonzero(rows != NOWHERE)
    moves = Counter(zip(before.labels[rows[known]], now.labels[known], strict=True))
    remaining = Counter(before.labels[rows[known]])
    return {old: new for (old, new), images in moves.items() if images > remaining[old] / 2}


def current_names(
    old_classes: Sequence[str], before: ImageTable, now: ImageTable, renamed: Mapping[str, str]
) -> dict[str, str]:
    """A rename counts only where the data bears it out, so the setting may stay for good."""
    names = {old: old for old in old_classes}
    if renamed:
        classes, went_to = set(now.labels), _destinations(before, now)
        for old in names.keys() & renamed.keys():
            if old not in classes or went_to.get(old) == renamed[old]:
                names[old] = renamed[old]
    return names
