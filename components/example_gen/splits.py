"""Gives each new image a split by its content. One that has been in a split stays there."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from pixelgate.components.common.digests import hash_id
from pixelgate.components.common.splits import SPLITS, TEST, TRAIN, VALIDATION
from pixelgate.components.example_gen.options import ImageOptions

_ENOUGH_TO_TEST = 3
_SMALLEST_VALIDATED_CLASS = 8


class Member(NamedTuple):
    key: int
    """A uniform, signed 64-bit hash. Members that share it land on one side."""
    label: str
    given_split: str | None
    picture: int = 0
    """Tells apart the images of a group."""
    settled_split: str | None = None
    """Where the served version had the picture."""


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

    # A test image's copy stays in train: in validation, it would pick the weights unnoticed.
    tested = {member.key for member, split in zip(members, given, strict=True) if split == TEST}
    free = [
        row
        for row, (member, split) in enumerate(zip(members, given, strict=True))
        if split in (None, TRAIN) and member.key not in tested
    ]
    splits = [split or TRAIN for split in given]
    carved = _carve([members[row] for row in free], missing, options.max_validation)
    for row, split in zip(free, carved, strict=True):
        splits[row] = split
    return splits


def _carve(members: list[Member], shares: dict[str, float], max_validation: int) -> list[str]:
    """A split for each member: one of those in `shares`, or train."""
    members, settled = _settle(members, shares)
    room = max_validation - sum(split == VALIDATION for split in settled.values())
    chosen = settled | _by_position({m.key for m in members} - settled.keys(), shares, room)
    _top_up(chosen, members, list(shares), fixed=set(settled))
    if settled and TEST in shares and TEST not in chosen.values():
        _top_up(chosen, members, [TEST], fixed=set())  # Every test image has been deleted.
    return [chosen[member.key] for member in members]


def _settle(members: list[Member], shares: dict[str, float]) -> tuple[list[Member], dict[int, str]]:
    """The members, and the split of each key that has one already.

    A group that is named only now may lie on both sides. Each image stays where it is, under a
    key of its own, and new images join the side that has been trained on.
    """
    was = [
        m.settled_split and (m.settled_split if m.settled_split in shares else TRAIN)
        for m in members
    ]
    settled: dict[int, str] = {}
    for member, split in zip(members, was, strict=True):
        if split:
            settled[member.key] = min(split, settled.get(member.key, split), key=SPLITS.index)
    members = list(members)
    for row, split in enumerate(was):
        if split and split != settled[members[row].key]:
            members[row] = members[row]._replace(key=hash_id(b"apart %d" % members[row].picture))
            settled[members[row].key] = split
    return members, settled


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


def _fewest_wanted(size: int, split: str) -> int:
    """Of a class that has `size` pictures. In a small one, most are left to train on."""
    if split == TEST:
        return min(_ENOUGH_TO_TEST, max(1, size // 3))
    if split == VALIDATION:
        return int(size >= _SMALLEST_VALIDATED_CLASS)
    return size // 2 + 1 if 2 < size < _SMALLEST_VALIDATED_CLASS else 1


def _top_up(
    chosen: dict[int, str], members: Sequence[Member], splits: Sequence[str], fixed: set[int]
) -> None:
    """Gives each class what it wants in train and in `splits`, by moving keys not `fixed`."""
    pictures = {(member.key, member.label, member.picture) for member in members}
    held = Counter((label, chosen[key]) for key, label, _ in pictures)
    sizes = Counter(label for _, label, _ in pictures)

    def is_short(label: str, split: str) -> bool:
        return held[label, split] < _fewest_wanted(sizes[label], split)

    def is_validated(label: str) -> bool:
        return _fewest_wanted(sizes[label], VALIDATION) > 0

    if not any(is_short(label, split) for label in sizes for split in [TRAIN, *splits]):
        return
    labels_of, keys_of = defaultdict(list), defaultdict(set)
    for key, label, _ in pictures:
        labels_of[key].append(label)
        keys_of[label].add(key)

    def move(key: int, split: str) -> None:
        held.subtract((label, chosen[key]) for label in labels_of[key])
        held.update((label, split) for label in labels_of[key])
        chosen[key] = split

    def can_be_spared(key: int) -> bool:
        taken = Counter(labels_of[key]).items()
        is_free = chosen[key] == TRAIN and key not in fixed
        return is_free and all(number < held[label, TRAIN] for label, number in taken)

    classes = sorted((sorted(keys), label) for label, keys in keys_of.items())
    for keys, label in classes:
        for key in reversed(keys):
            if chosen[key] == VALIDATION and key not in fixed and not is_validated(label):
                move(key, TRAIN)
        for key in reversed(keys):
            # With nothing to train on, the run could not go on.
            if not held[label, TRAIN] or (is_short(label, TRAIN) and key not in fixed):
                move(key, TRAIN)
    for (keys, label), split in product(classes, splits):
        for key in keys if split == TEST else reversed(keys):
            if is_short(label, split) and can_be_spared(key):
                move(key, split)
        validated = [key for key in keys if chosen[key] == VALIDATION and key not in fixed]
        if split == TEST and not held[label, TEST] and validated:
            move(validated[0], TEST)
