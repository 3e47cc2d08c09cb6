"""Works out which row of a labels file is its header, and what its columns mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.finder import Finder
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES
from pixelgate.components.example_gen.sources.sheets import IMPLIED_LABEL, MAX_COLUMNS, Row, Sheet
from pixelgate.components.images.formats import named_as_image

# Each in order of preference, and without case, spaces or punctuation.
_IMAGE = (
    *("filepath", "filepaths", "imagepath", "imgpath", "path", "filename", "fname", "file"),
    *("imagefile", "imagename", "image", "images", "img", "photo", "imageid", "name", "id"),
)
_LABEL = (
    *("label", "labels", "class", "classname", "labelname", "category", "target"),
    *("classid", "labelid", "categoryid", "y"),
)
_SPLIT = ("split", "isvalid")
_GROUP = ("group", "groupid", "patient", "patientid", "subjectid")

_HEADER_WITHIN_ROWS = 30
_SAMPLE_ROWS = 40


@dataclass
class Columns:
    header: list[str]
    rows: list[Row]
    """Those below the header, each at least as wide as it."""
    image: int
    labels: list[int]
    """One column, or a column of 0 and 1 for each class."""
    split: int | None
    group: int | None

    @property
    def label_is_named(self) -> bool:
        name = self.header[self.labels[0]]
        return plain(name) in _LABEL and name != IMPLIED_LABEL


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def find_columns(name: str, sheet: Sheet, finder: Finder, options: ImageOptions) -> Columns:
    header, rows = (sheet.header, sheet.rows) if sheet.header else _header(sheet.rows, finder)
    if not rows:
        raise InputError(f"{name} has no rows that name an image and its label.")
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has more than {MAX_COLUMNS} columns.")
    for row in rows:
        row.cells.extend([""] * (len(header) - len(row.cells)))
    names = list(map(plain, header))
    sample = [row.cells for row in rows[:: max(1, len(rows) // _SAMPLE_ROWS)]]
    listed = ", ".join(filter(None, header[:20]))

    def column(role: str, chosen: str | None, usual: Sequence[str]) -> int | None:
        if chosen and plain(chosen) not in names:
            raise InputError(f"{name} has no column {chosen!r} (images.{role}), only {listed}.")
        found = plain(chosen) if chosen else next((n for n in usual if n in names), None)
        if found and names.count(found) > 1:
            raise InputError(f"{name} has two columns called {header[names.index(found)]}.")
        return names.index(found) if found else None

    label = column("label_column", options.label_column, _LABEL)
    group = column("group_column", options.group_column, _GROUP)
    split = column("split_column", options.split_column, _SPLIT)
    image = column("image_column", options.image_column, ())
    free = [index for index in range(len(header)) if index not in (label, group, split, image)]
    if image is None:
        image = _image_column(free, names, sample, finder)
    if image is None:
        raise InputError(
            f"No column of {name} names an image that is there. Its columns are {listed}, and "
            f"{sheet.unit} {rows[0].number} holds {', '.join(rows[0].cells)[:200]}."
        )
    free = [i for i in free if i != image and header[i] and any(row.cells[i] for row in rows)]
    if split is None and (label is not None or len(free) > 1):
        split = next((index for index in free if _holds_splits(sample, index)), None)
    labels = [index for index in free if index != split] if label is None else [label]
    if len(labels) != 1 and not _is_one_hot(sample, labels):
        raise InputError(
            f"Cannot tell which column of {name} is the label: it has {listed}. "
            "Call it `label`, or set images.label_column."
        )
    return Columns(header, rows, image, labels, split, group)


def _header(rows: list[Row], finder: Finder) -> tuple[list[str], list[Row]]:
    """The header and the rows below it. Without a header, columns are called 1, 2 and so on."""
    above = None
    for index, row in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        names = set(map(plain, row.cells))
        if names & set(_IMAGE) and names & set(_LABEL):
            return row.cells, rows[index + 1 :]
        if sum(map(bool, row.cells)) < 2:
            continue
        if any(named_as_image(cell) or finder.find(cell) for cell in row.cells if cell):
            if above is None or len(rows[above].cells) < sum(map(bool, row.cells)):
                return [str(number + 1) for number in range(len(row.cells))], rows[index:]
            break
        if above is None or not set(map(plain, rows[above].cells)) & {*_IMAGE, *_LABEL}:
            above = index
    return ([], []) if above is None else (rows[above].cells, rows[above + 1 :])


def _image_column(
    free: list[int], names: list[str], sample: list[list[str]], finder: Finder
) -> int | None:
    """The first of the usual names whose cells name images; or else the column that does best."""

    def found(index: int) -> int:
        return sum(bool(finder.find(cell)) for cell in {cells[index] for cells in sample} - {""})

    for name in _IMAGE:
        if name in names and names.index(name) in free and found(names.index(name)):
            return names.index(name)
    # Row numbers can pass for the names of numbered files, so whole file names come first.
    candidates = [index for index in free if names[index] and found(index)]
    return max(candidates, key=lambda i: (named_as_image(sample[0][i]), found(i)), default=None)


def _holds_splits(sample: list[list[str]], index: int) -> bool:
    values = [cells[index].lower() for cells in sample if cells[index]]
    return 2 * sum(value in SPLIT_NAMES for value in values) > len(values)


def _is_one_hot(sample: list[list[str]], indices: list[int]) -> bool:
    values = {cells[index] for cells in sample for index in indices}
    return bool(indices) and values <= {"0", "1", "0.0", "1.0"}
