"""Works out which column of a labels file holds the class."""

import re
from typing import NamedTuple

from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.example_gen.sources.tables.grid import LABEL_NAMES, Grid, plain
from pixelgate.components.example_gen.sources.tables.sheet import IMPLIED_LABEL

_BOOKKEEPING = re.compile(
    r"id|index|unnamed\d+|annotationid|annotator|(created|updated)at|leadtime|agreement"
    r"|filesize|bytes|licen[cs]e|url|(image)?(width|height)|confidence|(creation)?date"
)
_ABOUT_LABELS = re.compile("label|class|categor")
_ABOUT_TRUTH = re.compile(
    "truth|true|actual|gold|correct|fixed|final|review|revised|verified|choice|answer|consensus"
)
_ABOUT_SPLITS = re.compile(r"(cv|k)?fold(id)?|partition|subset")
_ABOUT_NAMES = re.compile("name|text|title|description|species|breed|diagnosis|disease")
_ENOUGH_ROWS = 10
_BOX = 4
TICKS = {"1", "1.0", "true", "x"}


class Label(NamedTuple):
    columns: list[int]
    """One, or one of 0 and 1 for each class. Empty if the file has no label, or it is in doubt."""
    is_named: bool = False
    """Whether the header or the user calls it the label."""
    candidates: tuple[int, ...] = ()
    """The columns that may be the label, where it is in doubt."""


def find_label(grid: Grid, free: list[int], chosen: int | None) -> Label:
    if chosen is not None:
        return Label([chosen], is_named=True)
    free = [column for column in free if grid.header[column] and any(grid.values(column))]
    free = [column for column in free if not _ABOUT_SPLITS.fullmatch(plain(grid.header[column]))]
    called = [c for c in grid.called(LABEL_NAMES, free) if grid.header[c] != IMPLIED_LABEL]
    if called:
        return _among_named(grid, called, free)
    if len(free) > 1 and _is_one_hot(grid, free):
        return Label(free)
    if len(free) == 1 and not _is_each_rows_own(grid, *free):
        return Label(free, is_named=grid.names(*free) == {"y"})
    possible = _possible(grid, free)
    if len(possible) > 1 and _is_one_hot(grid, possible):
        return Label(possible)
    if len(possible) == 1:
        return Label(possible)
    if grid.has_header:
        possible.sort(
            key=lambda c: (not _ABOUT_LABELS.search(plain(grid.header[c])), len(grid.values(c)))
        )
    return Label([], candidates=tuple(possible))


def label_doubt(grid: Grid, candidates: tuple[int, ...]) -> AmbiguousError:
    readings = {}
    for column in candidates:
        values = sorted(grid.values(column) - {""})
        shown = ", ".join(value[:30].replace("\n", " + ") for value in values[:3])
        more = f" and {len(values) - 3:,} more" * (len(values) > 3)
        readings[setting("label_column", grid.header[column])] = (
            f"{grid.header[column]} ({shown}{more})"
        )
    return AmbiguousError(f"Cannot tell which column of {grid.name} is the label.", readings)


def correspond(pairs: set[tuple[str, str]]) -> bool:
    """Whether two ways to label images are the same classes, if perhaps under other names."""
    firsts, seconds = {first for first, _ in pairs}, {second for _, second in pairs}
    are_swapped = any(first != second and second in firsts for first, second in pairs)
    are_shifted = all(first.isdecimal() for first in firsts) and firsts != seconds
    return len(pairs) == len(firsts) == len(seconds) and (are_shifted or not are_swapped)


def _among_named(grid: Grid, called: list[int], free: list[int]) -> Label:
    grid.refuse_namesakes(called)
    first = called[0]
    others = [column for column in free if column != first]
    alike = [c for c in others if c in called or _is_another_opinion(grid, c, first)]
    if rivals := [column for column in alike if not _same_classes(grid, first, column)]:
        return Label([], is_named=True, candidates=(first, *rivals))
    if _is_numbers(grid, first):  # The names of the classes may stand beside their numbers.
        for column in others:
            is_for_names = column in called or _ABOUT_NAMES.search(plain(grid.header[column]))
            if (
                is_for_names
                and not _is_numbers(grid, column)
                and _same_classes(grid, first, column)
            ):
                return Label([column], is_named=True)
    return Label([first], is_named=True)


def _is_another_opinion(grid: Grid, column: int, label: int) -> bool:
    """Such as `corrected_label`, but not `label_source`."""
    values = grid.values(column) - {""}
    shares_classes = 2 * len(values & grid.values(label)) > len(values)
    header = plain(grid.header[column])
    is_a_truth = _ABOUT_TRUTH.search(header) and not _is_one_hot(grid, [column])  # Or a tick.
    return shares_classes and bool(_ABOUT_LABELS.search(header) or is_a_truth)


def _same_classes(grid: Grid, first: int, second: int) -> bool:
    return correspond({(row.cells[first], row.cells[second]) for row in grid.rows})


def _possible(grid: Grid, free: list[int]) -> list[int]:
    """Leaves out what cannot be a class: positions, bookkeeping, constants and captions."""
    numbers = [column for column in free if _is_numbers(grid, column)]
    box = numbers if not grid.has_header and len(numbers) == _BOX else []
    has_x = any("x" in grid.names(column) for column in free)
    return [
        column
        for column in free
        if column not in box
        and not (grid.is_geometry(column) and (has_x or grid.names(column) != {"y"}))
        and not any(map(_BOOKKEEPING.fullmatch, grid.names(column)))
        and not _is_each_rows_own(grid, column)
        and (len(grid.values(column)) > 1 or len(grid.rows) < _ENOUGH_ROWS)
    ]


def _is_each_rows_own(grid: Grid, column: int) -> bool:
    return len(grid.rows) >= _ENOUGH_ROWS and len(grid.values(column)) > 0.9 * len(grid.rows)


def _is_numbers(grid: Grid, column: int) -> bool:
    return all(re.fullmatch(r"(-?[\d.]+)?", value) for value in grid.values(column))


def _is_one_hot(grid: Grid, columns: list[int]) -> bool:
    values = {value.lower() for column in columns for value in grid.values(column)}
    if values <= {"0", "1", "0.0", "1.0"}:
        return True
    # In other spellings, such columns are more often unrelated flags.
    ticks = (sum(row.cells[column].lower() in TICKS for column in columns) for row in grid.rows)
    return values <= {*TICKS, "false", ""} and all(number == 1 for number in ticks)
