"""Stops data that gives an image several labels, where a classifier would learn their mixtures."""

import re
from collections import defaultdict

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.example_gen.sources.item import Item

ONE_CLASS_EACH = "pixelgate gives each image one class, and does not learn multi-label data"

_SEPARATORS = re.compile(r"[|;,\[\]{}\"']+")
_SPACES = re.compile(r" and |[\s+&/]+")
"""What may part two labels, but is also in the names of classes."""
_STRAY_SHARE = 0.1


def refuse_combined_cells(name: str, classes: set[str], column: str) -> None:
    if found := _combined(classes, is_plural=column.lower().endswith(("labels", "tags"))):
        raise AmbiguousError(
            f"{name} seems to have several labels in one cell, such as {found!r}. "
            f"{ONE_CLASS_EACH}.",
            {setting("combined_labels", "true"): "To make each such cell a class of its own"},
        )


def refuse_a_row_for_each_label(name: str, items: list[Item]) -> None:
    """A few images under two labels are mistakes, which a finding reports."""
    labels = defaultdict(set)
    for item in items:
        if not item.place.problem:
            labels[item.name].add(item.label)
    several = [image for image in labels if len(labels[image]) > 1]
    if len(several) > max(1, _STRAY_SHARE * len(labels)):
        first, second, *_ = sorted(labels[several[0]])
        raise InputError(
            f"{name} gives {len(several):,} images several labels: {several[0]} is both {first} "
            f"and {second}. {ONE_CLASS_EACH}."
        )


def _combined(classes: set[str], is_plural: bool) -> str | None:
    """A label that is made of other labels. `golden retriever` beside `retriever` is not."""
    for by_spaces in False, True:
        parts = {label: _parts(label, by_spaces) for label in sorted(classes)}
        alone = {part for own in parts.values() if len(own) == 1 for part in own}
        uses = defaultdict(list)
        for own in parts.values():
            for part in own:
                uses[part].append(own)
        for label, own in parts.items():
            if len(own) < 2:
                continue
            others = [other for part in own for other in uses[part] if other is not own]
            is_list = is_plural or (not by_spaces and "," not in label)
            is_list = is_list or all(map(str.isdecimal, own))
            if own <= alone or (is_list and any(other <= own for other in others)):
                return label
            if label.startswith(("[", "{")) or (others and "|" in label):
                return label
    return None


def _parts(label: str, by_spaces: bool) -> set[str]:
    parts = (_SPACES if by_spaces else _SEPARATORS).split(label)
    return {part.strip() for part in parts} - {""}
