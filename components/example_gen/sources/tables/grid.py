"""A sheet whose header has been found, with what can be told of each column."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.tables.finder import Finder
from pixelgate.components.example_gen.sources.tables.sheet import MAX_COLUMNS, Row, Sheet
from pixelgate.components.images.formats import named_as_image

# Each in order of preference, and without case, spaces or punctuation.
IMAGE_NAMES = (
    *("filepath", "filepaths", "imagepath", "imgpath", "path", "filename", "fname", "file"),
    *("imagefile", "imagename", "image", "images", "img", "photo", "imageid"),
)
VAGUE_IMAGE_NAMES = ("name", "id")
LABEL_NAMES = (
    *("label", "labels", "class", "classname", "labelname", "category", "categoryname", "target"),
    *("classid", "labelid", "categoryid"),
)
GEOMETRY = re.compile(r"(center|bbox|box)?([xywh]\d?|[xy](min|max|center))|width|height|bbox")

_HEADER_WITHIN_ROWS = 30
_SAMPLE_ROWS = 40
_FEWEST_PIXELS = 64


@dataclass
class Grid:
    name: str
    """Of the file, as messages show it."""
    unit: str
    header: list[str]
    """Without one in the file, the columns are called 1, 2 and so on."""
    rows: list[Row]
    """Each is at least as wide as the header."""
    _values: dict[int, set[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, sheet: Sheet, finder: Finder | None = None) -> "Grid":
        """`finder` is needed only if the sheet has no header of its own."""
        header, rows = sheet.header, sheet.rows
        if header is None and finder:
            header, rows = _find_header(rows, finder)
        if not header or not rows:
            raise InputError(f"{name} has no rows that name an image and its label.")
        grid = cls(name, sheet.unit, header, [row for row in rows if row.cells != header] or rows)
        if len(header) > MAX_COLUMNS:
            grid.refuse_pixels()
            raise InputError(f"{name} has more than {MAX_COLUMNS} columns.")
        for row in rows:
            row.cells.extend([""] * (len(header) - len(row.cells)))
        return grid

    @property
    def listed(self) -> str:
        return ", ".join(filter(None, self.header[:20]))

    @property
    def has_header(self) -> bool:
        return self.header != _numbered(len(self.header))

    def sample(self, column: int) -> list[str]:
        step = max(1, len(self.rows) // _SAMPLE_ROWS)
        return [row.cells[column] for row in self.rows[::step] if row.cells[column]]

    def values(self, column: int) -> set[str]:
        if column not in self._values:
            self._values[column] = {row.cells[column] for row in self.rows}
        return self._values[column]

    def names(self, column: int) -> set[str]:
        """A key within a JSON object also goes by its last part."""
        return {plain(self.header[column]), plain(self.header[column].rpartition(".")[2])}

    def called(self, names: Collection[str], among: Collection[int]) -> list[int]:
        """In the order of `names`."""
        own = {column: self.names(column) for column in among}
        return list({column: None for name in names for column in among if name in own[column]})

    def is_geometry(self, column: int) -> bool:
        return any(map(GEOMETRY.fullmatch, self.names(column)))

    def chosen(self, key: str, name: str | None) -> int | None:
        """The column that a key of the configuration names."""
        if not name:
            return None
        found = [column for column, own in enumerate(self.header) if plain(own) == plain(name)]
        if not found:
            raise InputError(
                f"{self.name} has no column {name!r} (images.{key}), only {self.listed}."
            )
        self.refuse_namesakes(found)
        return found[0]

    def refuse_namesakes(self, columns: list[int]) -> None:
        names = [plain(self.header[column]) for column in columns]
        if names and names.count(names[0]) > 1:
            raise InputError(f"{self.name} has two columns called {self.header[columns[0]]}.")

    def refuse_pixels(self) -> None:
        """Call only where no column names images: many numbers beside a name are no pixels."""
        numbers = re.findall(r"(?<![\w.])\d[\d.]*", " ".join(self.rows[-1].cells))
        if len(numbers) >= _FEWEST_PIXELS:
            raise InputError(
                f"{self.name} seems to hold pixels, and pixels in a CSV or another table are not "
                "read. Save them with numpy.savez, as `images` [N, height, width] and `labels`."
            )


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _numbered(width: int) -> list[str]:
    return [str(number + 1) for number in range(width)]


def _is_like_those_below(row: Row, below: list[Row]) -> bool:
    """No header has a number above the images' numbers, and a class above the classes."""
    cells = row.cells
    if not any(map(str.isdecimal, cells)) or any(map(named_as_image, below[-1].cells)):
        return False
    return any(a and a == b for other in below for a, b in zip(cells, other.cells, strict=False))


def _find_header(rows: list[Row], finder: Finder) -> tuple[list[str], list[Row]]:
    """The header and the rows below it."""
    image_names = {*IMAGE_NAMES, *VAGUE_IMAGE_NAMES}
    first_rows = rows[:_HEADER_WITHIN_ROWS]
    fewest_cells = 2 if any(sum(map(bool, row.cells)) > 1 for row in first_rows) else 1
    above = first = None
    for index, row in enumerate(first_rows):
        names = set(map(plain, row.cells))
        if names & image_names and names & set(LABEL_NAMES):
            return row.cells, rows[index + 1 :]
        if sum(map(bool, row.cells)) < fewest_cells:
            continue
        # pandas calls unnamed columns 0 and 1, which may well be the names of images.
        is_counting = row.cells == [str(number) for number in range(len(row.cells))]
        is_header = is_counting and any(map(named_as_image, rows[-1].cells))
        if not is_header and any(named_as_image(c) or finder.find(c) for c in row.cells):
            if above is None or len(rows[above].cells) < sum(map(bool, row.cells)):
                return _numbered(len(row.cells)), rows[index:]
            if _is_like_those_below(rows[above], rows[index:]):  # Only its image is missing.
                start = next(
                    at for at in range(index) if _is_like_those_below(rows[at], rows[index:])
                )
                return _numbered(len(row.cells)), rows[start:]
            return rows[above].cells, rows[above + 1 :]
        first = index if first is None else first
        if above is None or not set(map(plain, rows[above].cells)) & {*image_names, *LABEL_NAMES}:
            above = index
    if above is None or first is None:
        return [], []
    is_named = set(map(plain, rows[above].cells)) & {*image_names, *LABEL_NAMES}
    header = above if is_named else first  # No row near the top names an image that is there.
    return rows[header].cells, rows[header + 1 :]
