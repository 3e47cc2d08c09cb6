"""A file that names images: a row for each, with its label, its split or its group."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TEST
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, excluding
from pixelgate.components.example_gen.sources.item import (
    Item,
    Listing,
    Place,
    split_by_folders,
    split_in,
    split_of_file,
)
from pixelgate.components.example_gen.sources.tables import several_labels
from pixelgate.components.example_gen.sources.tables.columns import Columns
from pixelgate.components.example_gen.sources.tables.finder import (
    PASSED_OVER,
    Finder,
    Index,
    Match,
)
from pixelgate.components.example_gen.sources.tables.grid import Grid
from pixelgate.components.example_gen.sources.tables.label_column import label_doubt
from pixelgate.components.example_gen.sources.tables.reading import read_sheets
from pixelgate.components.example_gen.sources.tables.sheet import Row, Sheet
from pixelgate.components.images.formats import named_as_image

_MISSING = Place("", problem="no such image")
_UNLABELLED = Place("", problem="it has no label")
_A_FORMULAS_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL)!)")
_ENOUGH_ROWS = 10


@dataclass(eq=False)
class Table:
    file: str
    name: str
    """The file's, and in a workbook the sheet's."""
    columns: Columns
    options: ImageOptions
    split: str | None
    """The one that its name gives."""
    items: list[Item] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    """The row of each item."""
    fault: InputError | None = None
    """What is wrong with its first faulty row. It matters only if the file is used."""

    @property
    def has_labels(self) -> bool:
        return bool(self.columns.label.columns)

    @property
    def may_have_labels(self) -> bool:
        return self.has_labels or bool(self.columns.label.candidates)

    @cached_property
    def images(self) -> set[str]:
        return {item.name for item in self.items if item.place is not _MISSING}

    @cached_property
    def classes(self) -> set[str]:
        return {item.label for item in self.items} - {""}

    def require_labels(self) -> None:
        grid, label = self.columns.grid, self.columns.label
        if label.candidates:
            raise label_doubt(grid, label.candidates)
        if not label.columns:
            raise InputError(
                f"No column of {grid.name} can be the label: it has {grid.listed}. Set "
                "images.label_column or, if folders give the classes, give the folder as the data."
            )
        if self.fault:
            raise self.fault

    def add(self, row: Row, find: Callable[[str, str | None], list[Match]]) -> None:
        columns, cells = self.columns, row.cells
        typed, label, split = cells[columns.image], columns.label_of(cells), self.split
        if _A_FORMULAS_ERROR.fullmatch(label):
            label = ""
        try:
            if "\n" in label and self.options.combined_labels:
                label = " + ".join(sorted(label.split("\n")))
            split = columns.split_of(cells, split)
            _refuse_broken(typed, label, cells[len(columns.grid.header) :])
        except ValueError as error:
            self.fault = self.fault or InputError(f"{self._at(row)}: {error}.")
        matches = find(typed, split)
        if len(matches) > 1 and matches[0][1] is not PASSED_OVER:
            self.fault = self.fault or self._either(row, *matches[:2])
        name, place = matches[0] if matches else (typed or f"{self.name}:{row.number}", _MISSING)
        is_a_remark = not (matches or label or named_as_image(typed))
        if place is not PASSED_OVER and not is_a_remark:
            place = _UNLABELLED if self.has_labels and not label else place
            self.items.append(Item(name, label, split, place, columns.group_of(cells)))
            self.rows.append(row)

    def refuse_namesakes(self) -> None:
        """Two cells that differ, as two uploads of a `1.jpg` do, are not both the one file here."""
        first: dict[str, tuple[str, str]] = {}
        for item, row in zip(self.items, self.rows, strict=True):
            typed = row.cells[self.columns.image]
            other, label = first.setdefault(item.name, (typed, item.label))
            if other != typed and label != item.label and not item.place.problem:
                raise InputError(
                    f"{self._at(row)}: both {typed} and {other} would be {item.name}, but their "
                    "labels differ. Give each image's whole path."
                )

    def _at(self, row: Row) -> str:
        return f"{self.columns.grid.name}, {self.columns.grid.unit} {row.number}"

    def _either(self, row: Row, first: Match, second: Match) -> InputError:
        typed, names = row.cells[self.columns.image], (first[0], second[0])
        problem = f"{self._at(row)}: {typed} may be {names[0]} or {names[1]}. Give its whole path."
        readings = {}
        for kept, other in names, names[::-1]:
            if folder := _first_folder_apart(other, kept):
                readings[excluding(folder, self.options)] = f"Or, to pass over {folder}"
        return AmbiguousError(problem, readings)


def read_tables(index: Index, name: str, path: Path) -> Iterator[Table | InputError]:
    """What each sheet of the file is, or why it is nothing that names images."""
    finder, options = Finder(index, name), index.tree.options
    try:
        sheets = read_sheets(f"{index.tree.root}/{name}", path, finder.find)
    except InputError as error:
        yield error
        return
    for sheet in sheets:
        try:
            yield table_of(index, name, sheet, options)
        except InputError as error:
            yield error


def table_of(index: Index, file: str, sheet: Sheet, options: ImageOptions) -> Table:
    name = f"{file}[{sheet.title}]" if sheet.title else file
    finder = Finder(index, file)
    grid = Grid.of(f"{index.tree.root}/{name}", sheet, finder)
    # The keys that name columns are not meant for a list of a split's files.
    columns = Columns.of(grid, options if len(grid.header) > 1 else ImageOptions(), finder)
    table = Table(file, name, columns, options, split_in(sheet.title) or split_of_file(file))
    for row in columns.grid.rows:
        table.add(row, finder.find)
    return table


def combine(tables: list[Table]) -> Listing:
    """The listing of tables that are to give the labels."""
    for table in tables:
        table.require_labels()
        _refuse_what_is_no_class(table)
    items = [item for table in tables for item in table.items]
    first, options = tables[0], tables[0].options
    if not options.combined_labels:
        header = first.columns.grid.header[first.columns.label.columns[0]]
        classes = set().union(*(table.classes for table in tables))
        several_labels.refuse_combined_cells(first.columns.grid.name, classes, header)
    findings = list(first.columns.findings(first.name)) if not options.group_pattern else []
    return Listing(describe(tables), split_by_folders(items), findings, {t.file for t in tables})


def describe(tables: list[Table]) -> str:
    """Which columns were used, with a row of each kind of file as it was understood."""
    alike: dict[str, list[Table]] = {}
    for table in tables:
        alike.setdefault(str(table.columns), []).append(table)
    parts = []
    for columns, group in alike.items():
        names = ", ".join(table.name for table in group[:3])
        if len(group) > 3:
            names += f" and {count(len(group) - 3, 'more file')}"
        sample = next((item for item in group[0].items if not item.place.problem), None)
        meaning = sample and (sample.label or sample.split or sample.group)
        shown = f"; {sample.name} is {meaning}" if sample and meaning else ""
        parts.append(f"{names} ({columns}{shown})")
    return ", ".join(parts)


def _refuse_what_is_no_class(table: Table) -> None:
    name = table.columns.grid.name
    table.refuse_namesakes()
    several_labels.refuse_a_row_for_each_label(name, table.items)
    is_flat = len(table.classes) == 1 and len(table.items) >= _ENOUGH_ROWS
    if is_flat and table.split == TEST and table.classes <= {"0", "-1", "?", "unknown"}:
        raise AmbiguousError(
            f"{name} gives every image the label {min(table.classes)}, as a placeholder does.",
            {excluding(table.file, table.options): "To pass over it"},
        )


def _refuse_broken(typed: str, label: str, surplus: list[str]) -> None:
    if any(surplus):
        raise ValueError(
            "it has more cells than the header. Put quotes around such a value, and give an "
            "image only one label"
        )
    if "\n" in typed + label:
        raise ValueError(
            f"{(typed + ' ' + label)[:200]!r} has several labels, or an open quote. "
            + several_labels.ONE_CLASS_EACH
        )


def _first_folder_apart(name: str, other: str) -> str | None:
    """The outermost folder that holds `name` but not `other`."""
    parts = name.split("/")[:-1]
    folders = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts) + 1))
    return next((folder for folder in folders if not other.startswith(folder)), None)
