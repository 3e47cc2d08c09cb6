"""Works out what the columns of a labels file mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pixelgate.components.common.splits import TEST, TRAIN, VALIDATION
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.doubts import setting
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES
from pixelgate.components.example_gen.sources.tables.finder import Finder
from pixelgate.components.example_gen.sources.tables.grid import LABEL_NAMES, Grid, plain
from pixelgate.components.example_gen.sources.tables.image_column import find_image_column
from pixelgate.components.example_gen.sources.tables.label_column import TICKS, Label, find_label
from pixelgate.components.example_gen.sources.tables.sheet import IMPLIED_IMAGE, IMPLIED_LABEL

_FLAGS = {
    **dict.fromkeys(["isvalid", "isval"], (VALIDATION, TRAIN)),
    **dict.fromkeys(["istrain", "istraining", "istrainingimage"], (TRAIN, TEST)),
    "istest": (TEST, TRAIN),
}
"""Columns of true and false, and the split that each of the two stands for."""
_SPLIT_CELLS: dict[str, str | None] = {**SPLIT_NAMES, "unassigned": None}
_GROUP = ("group", "groupid", "patient", "patientid", "subjectid")
_LIKE_A_GROUP = re.compile(r".*(lesion|patient|subject|study|case|video|seq|session|slide|scene).*")
_LIKE_A_SPLIT = re.compile(
    r"(data)?set|subset|partition|usage|phase|.*split.*|(is)?holdout|test|train"
)


@dataclass
class Columns:
    grid: Grid
    image: int
    label: Label
    split: int | None
    group: int | None

    @classmethod
    def of(cls, grid: Grid, options: ImageOptions, finder: Finder | None = None) -> "Columns":
        """`finder` is needed only if the options do not name the image column."""
        every = range(len(grid.header))
        label = grid.chosen("label_column", options.label_column)
        image = grid.chosen("image_column", options.image_column)
        group = _chosen_or_called(grid, "group_column", options.group_column, _GROUP)
        split = _chosen_or_called(grid, "split_column", options.split_column, ("split", *_FLAGS))
        free = [column for column in every if column not in (label, image, group, split)]
        labels = grid.called(LABEL_NAMES, free)
        if image is None:
            assert finder
            image = find_image_column(grid, [c for c in free if c not in labels], finder)
            free.remove(image)
        if split is None:
            is_alone = label is None and sum(any(grid.values(column)) for column in free) == 1
            splits = [c for c in free if c not in labels and _holds_splits(grid, c, is_alone)]
            if not is_alone:  # Some tools call the split `category`.
                splits += [
                    c
                    for c in labels
                    if len(grid.values(c)) > 1 and _holds_splits(grid, c, strictly=True)
                ]
            split = next(iter(splits), None)
        free = [column for column in free if column != split]
        return cls(grid, image, find_label(grid, free, label), split, group)

    def label_of(self, cells: list[str]) -> str:
        """Several labels get a line each."""
        columns = self.label.columns
        if len(columns) == 1:
            return cells[columns[0]]
        return "\n".join(self.grid.header[c] for c in columns if cells[c].lower() in TICKS)

    def split_of(self, cells: list[str], otherwise: str | None) -> str | None:
        if self.split is None or not (given := cells[self.split]):
            return otherwise
        meanings = _SPLIT_CELLS
        if flag := _FLAGS.get(plain(self.grid.header[self.split])):
            meanings = {"true": flag[0], "1": flag[0], "false": flag[1], "0": flag[1]}
        if given.lower() not in meanings:
            raise ValueError(f"the split is {given!r}, but must be train, validation or test")
        return meanings[given.lower()]

    def group_of(self, cells: list[str]) -> str:
        return "" if self.group is None else cells[self.group]

    def __str__(self) -> str:
        header, labels = self.grid.header, self.label.columns
        prefix = "" if self.grid.has_header else "column "
        roles = {"image": self.image, "label": labels[0] if labels else None}
        roles |= {"split": self.split, "group": self.group}
        used = {role: prefix + header[c] for role, c in roles.items() if c is not None}
        if header[self.image] == IMPLIED_IMAGE:
            used["image"] = "by its name"
        if used.get("label") == IMPLIED_LABEL:
            used["label"] = "beside it"
        if len(labels) > 1:
            used["label"] += f" to {header[labels[-1]]}"
        return ", ".join(f"{role}: {name}" for role, name in used.items())

    def findings(self, name: str) -> Iterator[str]:
        """About the columns that are not used, and look as if they should be."""
        grid, used = self.grid, (self.image, self.split, self.group, *self.label.columns)
        for column, header in enumerate(grid.header):
            if column in used or not 1 < len(grid.values(column)) < len(grid.rows):
                continue
            if self.group is None and _LIKE_A_GROUP.fullmatch(plain(header)):
                yield (
                    f"The column {header} of {name} looks like a group. To keep the images that "
                    f"share it on one side of the split: {setting('group_column', header)}"
                )
            elif self.split is None and _LIKE_A_SPLIT.fullmatch(plain(header)):
                yield (
                    f"The column {header} of {name} is not used as the split, since its cells are "
                    "not train, validation and test."
                )


def _chosen_or_called(grid: Grid, key: str, chosen: str | None, usual: tuple) -> int | None:
    if chosen:
        return grid.chosen(key, chosen)
    called = grid.called(usual, range(len(grid.header)))
    grid.refuse_namesakes(called)
    return called[0] if called else None


def _holds_splits(grid: Grid, column: int, strictly: bool) -> bool:
    """`strictly` is for a column that may well hold classes, of which one is `train`."""
    if strictly:
        values = {value.lower() for value in grid.values(column)} - {""}
        return bool(values) and values <= _SPLIT_CELLS.keys()
    sample = grid.sample(column)
    return 2 * sum(cell.lower() in _SPLIT_CELLS for cell in sample) > len(sample)
