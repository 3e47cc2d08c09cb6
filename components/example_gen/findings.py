"""What is wrong with the data, short of stopping a run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.common.wording import count, listed

BLANK, DUPLICATES, CONFLICTS = "blank", "duplicates", "conflicting_labels"
TEST_IN_TRAIN, NEAR_DUPLICATES = "test_in_train", "near_duplicates"
SCENES = "scenes"

_IMBALANCE = 5
_ENOUGH_PER_CLASS = 10
_ENOUGH_IN_ALL = 200

Counts = dict[str, dict[str, int]]
Flagged = dict[str, list[list[str]]]


class Images(NamedTuple):
    """The readable images, a column for each thing that is known of them."""

    names: list[str]
    labels: list[str]
    ids: list[int]
    pictures: list[int]
    scenes: list[int]
    splits: list[str]
    groups: list[str]


def examine(
    images: Images, counts: Counts, blank: list[str], test_is_given: bool
) -> tuple[list[str], Flagged]:
    """A sentence for each finding, and the names of the images concerned."""
    copies = _copies(images.pictures)
    leaks = [
        [row, trained]
        for rows in copies
        if (trained := next((r for r in rows if images.splits[r] == TRAIN), None)) is not None
        for row in rows
        if images.splits[row] == TEST
    ]
    conflicts = [rows for rows in copies if len({images.labels[row] for row in rows}) > 1]
    scenes = [
        rows for rows in _copies(images.scenes) if len({images.pictures[row] for row in rows}) > 1
    ]
    rows_by_kind = {
        DUPLICATES: _copies(images.ids),
        NEAR_DUPLICATES: [rows for rows in copies if len({images.ids[row] for row in rows}) > 1],
        SCENES: scenes,
        CONFLICTS: conflicts,
        TEST_IN_TRAIN: leaks,
    }
    flagged = {BLANK: [[name] for name in blank]}
    for kind, found in rows_by_kind.items():
        flagged[kind] = [[images.names[row] for row in rows] for rows in found]
    sizes = sum(map(Counter, counts.values()), Counter[str]())
    sentences = [
        *_about_images(flagged),
        *_about_groups(images),
        # In a split of ours, a scene is parted only if it was found late, and nobody can mend that.
        *_about_scenes(images, scenes if test_is_given else []),
        *_about_classes(sizes),
    ]
    return sentences, flagged


def _copies(ids: Sequence[int]) -> list[list[int]]:
    repeated = {image_id for image_id, number in Counter(ids).items() if number > 1}
    rows = defaultdict(list)
    for row, image_id in enumerate(ids):
        if image_id in repeated:
            rows[image_id].append(row)
    return list(rows.values())


def _about_images(flagged: Flagged) -> Iterator[str]:
    for kind, noun, finding in [
        (TEST_IN_TRAIN, "test image", "Also in train, so left out of the score"),
        (CONFLICTS, "image", "Under more than one label"),
        (DUPLICATES, "image", "There more than once"),
        (NEAR_DUPLICATES, "picture", "There again, resized or saved anew, and counted once"),
        (BLANK, "image", "Blank, all of one colour"),
    ]:
        if found := flagged[kind]:
            first = " = ".join(found[0][:3])
            yield f"{finding}: {count(len(found), noun)} ({first}{', ...' * (len(found) > 1)})."


def _about_groups(images: Images) -> Iterator[str]:
    sides = {(g, split) for g, split in zip(images.groups, images.splits, strict=True) if g}
    if both := sorted(g for g, split in sides if split == TEST and (g, TRAIN) in sides):
        yield (
            f"The split has {count(len(both), 'group')} in both train and test, "
            f"which flatters the score: {listed(both)}."
        )


def _about_scenes(images: Images, scenes: list[list[int]]) -> Iterator[str]:
    if both := [rows for rows in scenes if {TRAIN, TEST} <= {images.splits[row] for row in rows}]:
        yield (
            f"The split has crops or bursts of {count(len(both), 'scene')} in both train and test, "
            f"which can flatter the score: {listed([images.names[row] for row in both[0]])}."
        )


def _about_classes(sizes: Counter[str]) -> Iterator[str]:
    ranked = sizes.most_common()
    if ranked and ranked[0][1] >= _IMBALANCE * ranked[-1][1]:
        (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
        yield (
            f"The classes are imbalanced: {largest} has {count(most, 'image')}, "
            f"and {smallest} has {fewest:,}."
        )
    spellings = defaultdict(list)
    for label in sorted(sizes):
        if len(label) > 1:  # A and a are two letters to tell apart.
            spellings[" ".join(label.casefold().split())].append(repr(label))
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        yield f"Separate classes that differ only in letter case or spaces: {listed(alike)}."


def foresee_the_test(images: Images, *, scores_every_split: bool) -> Iterator[str]:
    """For `check` alone: a run says what its test could not tell only when that matters."""
    placed = list(zip(images.pictures, images.labels, images.splits, strict=True))
    trained = {picture for picture, _, split in placed if split == TRAIN}
    fair = {(p, label) for p, label, split in placed if split == TEST and p not in trained}
    if scores_every_split:
        fair = {(picture, label) for picture, label, _ in placed}
    scored, total = Counter(label for _, label in fair), len(fair)
    classes = sorted(set(images.labels))
    small = sorted((c for c in classes if scored[c] < _ENOUGH_PER_CLASS), key=scored.__getitem__)
    if small:
        yield (
            f"Too small to test well, with fewer than {_ENOUGH_PER_CLASS} test images: "
            f"{listed([f'{label} ({scored[label]})' for label in small])}."
        )
    if 0 < total < _ENOUGH_IN_ALL:
        margin = 100 * 1.96 / 2 / math.sqrt(total + 1.96**2)  # Wilson's 95% interval at its widest.
        yield (
            f"The test can tell little: with {count(total, 'image')}, "
            f"the accuracy may be off by {margin:.0f} points either way."
        )
