"""Assigns images to splits by content, so that they stay put as data grows or is relabelled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pixelgate.components.example_gen.options import ImageOptions

TRAIN, VALIDATION, TEST = "train", "validation", "test"
_MINIMUM_PER_CLASS = {TEST: 3, VALIDATION: 1}


class Member(NamedTuple):
    key: int
    """A uniform, signed 64-bit hash. Members that share it land on one side."""
    label: str
    given_split: str | None


def assign_splits(members: Sequence[Member], options: ImageOptions) -> list[str]:
    """Keeps the splits that the user gave, and carves the missing ones from the rest."""
    given = [member.given_split for member in members]
    if TEST not in given:
        given = [TEST if split == VALIDATION else split for split in given]
    shares = {TEST: options.test_share, VALIDATION: options.validation_share}
    missing = {split: share for split, share in shares.items() if share and split not in given}

    free = [m for m, split in zip(members, given, strict=True) if split in (None, TRAIN)]
    chosen = _by_position({member.key for member in free}, missing, options.max_validation)
    _top_up(chosen, free, list(missing))
    return [
        chosen[member.key] if split is None or split == TRAIN else split
        for member, split in zip(members, given, strict=True)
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
    """Gives a small class its minimum in each of `splits`, and always something to train on."""
    keys_by_class = defaultdict(set)
    for member in members:
        keys_by_class[member.label].add(member.key)
    for class_keys in sorted(map(sorted, keys_by_class.values())):
        held = {
            split: [key for key in class_keys if chosen[key] == split]
            for split in (TRAIN, VALIDATION, TEST)
        }
        if not held[TRAIN]:
            held[TRAIN].append((held[VALIDATION] or held[TEST]).pop())
        for split in splits:
            while len(held[split]) < _MINIMUM_PER_CLASS[split] and len(held[TRAIN]) > 1:
                held[split].append(held[TRAIN].pop(0 if split == TEST else -1))
        chosen.update({key: split for split, keys in held.items() for key in keys})
