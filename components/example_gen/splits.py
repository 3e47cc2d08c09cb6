"""Assigns images to splits by content, so that they stay put as data grows or is relabelled."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from pixelgate.components.common.splits import TEST, TRAIN, VALIDATION
from pixelgate.components.example_gen.options import ImageOptions

_MINIMUM_PER_CLASS = {TEST: 3, VALIDATION: 1}


class Member(NamedTuple):
    key: int
    """A uniform, signed 64-bit hash. Members that share it land on one side."""
    label: str
    given_split: str | None
    image: int = 0
    """Tells apart the images of a group."""


def hash_id(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "big", signed=True)


def group_keys(ids: Sequence[int], groups: Sequence[str]) -> list[int]:
    """A key for each image, shared within a group, and by groups that have an image in common."""
    parents: dict[int, int] = {}

    def root(key: int) -> int:
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parent
        return key

    first_group: dict[int, int] = {}
    for image, group in zip(ids, groups, strict=True):
        if group:
            key = hash_id(group.encode(errors="replace"))
            lower, higher = sorted([root(key), root(first_group.setdefault(image, key))])
            parents[higher] = lower
    return [root(first_group[image]) if image in first_group else image for image in ids]


def assign_splits(members: Sequence[Member], options: ImageOptions) -> list[str]:
    """Keeps the splits that the user gave, and carves the missing ones from the rest."""
    given = [member.given_split for member in members]
    if len(set(given)) == 1:  # All in one split is no split.
        given = [None] * len(members)
    elif None in given:
        known = dict(sorted((m.key, m.given_split) for m in members if m.given_split))
        given = [member.given_split or known.get(member.key) for member in members]
    if TEST not in given:
        given = [TEST if split == VALIDATION else split for split in given]
    shares = {TEST: options.test_share, VALIDATION: options.validation_share}
    missing = {split: share for split, share in shares.items() if share and split not in given}

    placed = list(zip(members, given, strict=True))
    # A test image's copy stays in train: in validation, it would pick the weights unnoticed.
    tested = {member.key for member, split in placed if split == TEST}
    free = [m for m, split in placed if split in (None, TRAIN) and m.key not in tested]
    chosen = _by_position({member.key for member in free}, missing, options.max_validation)
    _top_up(chosen, free, list(missing))
    return [
        chosen.get(member.key, TRAIN) if split is None or split == TRAIN else split
        for member, split in placed
    ]


def _by_position(keys: set[int], shares: dict[str, float], max_validation: int) -> dict[int, str]:
    """Test takes the bottom of the hash range and validation the top: neither moves the other."""
    chosen, validated = {}, 0
    for key in sorted(keys, reverse=True):
        position = key / 2**64 + 0.5
        if position < shares.get(TEST, 0):
            chosen[key] = TEST
        elif position > 1 - shares.get(VALIDATION, 0) and validated < max_validation:
            chosen[key] = VALIDATION
            validated += 1
        else:
            chosen[key] = TRAIN
    return chosen


def _top_up(chosen: dict[int, str], members: Sequence[Member], splits: Sequence[str]) -> None:
    """Gives every class something to train on, and a small one its minimum in each of `splits`."""
    images = {(member.key, member.label, member.image) for member in members}
    held = Counter((label, chosen[key]) for key, label, _ in images)
    wanted = {TRAIN: 1} | {split: _MINIMUM_PER_CLASS[split] for split in splits}
    if all(held[label, split] >= wanted[split] for label, _ in held for split in wanted):
        return
    labels_of, keys_of = defaultdict(list), defaultdict(set)
    for key, label, _ in images:
        labels_of[key].append(label)
        keys_of[label].add(key)

    def move(key: int, split: str) -> None:
        held.subtract((label, chosen[key]) for label in labels_of[key])
        held.update((label, split) for label in labels_of[key])
        chosen[key] = split

    def can_be_spared(key: int) -> bool:
        sizes = Counter(labels_of[key]).items()
        return chosen[key] == TRAIN and all(size < held[label, TRAIN] for label, size in sizes)

    classes = sorted((sorted(keys), label) for label, keys in keys_of.items())
    for keys, label in classes:
        if not held[label, TRAIN]:
            move(keys[-1], TRAIN)
    for (keys, label), split in product(classes, splits):
        for key in keys if split == TEST else reversed(keys):
            if held[label, split] < wanted[split] and can_be_spared(key):
                move(key, split)
        if split == TEST and not held[label, TEST] and held[label, VALIDATION]:
            move(next(key for key in keys if chosen[key] == VALIDATION), TEST)
