"""Reads text whose cells are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from pixelgate.components.example_gen.sources.item import SPLIT_NAMES
from pixelgate.components.example_gen.sources.tables.sheet import Row, Sheet
from pixelgate.components.images.formats import named_as_image

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 50


def read(text: str, names_an_image: Callable[[str], object]) -> Sheet:
    separator = _separator(text)
    rows = list(_rows(text, separator))
    if separator == " ":
        rows = [_rejoined(row, names_an_image) for row in rows if not row.cells[0].startswith("#")]
        if _has_labels_of_several_words(rows, names_an_image):
            rows = [Row(number, [cells[0], " ".join(cells[1:])]) for number, cells in rows]
    return Sheet("line", None, rows)


def _has_labels_of_several_words(rows: list[Row], names_an_image: Callable[[str], object]) -> bool:
    """Columns would make the rows equally long, and a box or a split is no part of a name."""
    words = {word.lower() for row in rows for word in row.cells[2:]}
    is_ragged = len({len(row.cells) for row in rows} - {1}) > 1
    has_words = not all(re.fullmatch(r"[\d.-]*", word) for word in words)
    if not (is_ragged and has_words and words.isdisjoint(SPLIT_NAMES)):
        return False
    return bool(names_an_image(rows[0].cells[0]))


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(reader.line_num, cells)


def _separator(text: str) -> str:
    """The one that cuts the most of the first lines into the same number of cells."""

    def regular_lines(separator: str) -> int:
        rows = islice(_rows(text[: 1 << 16], separator), _SAMPLE_LINES)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=regular_lines)
    return best if 2 * regular_lines(best) >= regular_lines(" ") else " "


def _rejoined(row: Row, names_an_image: Callable[[str], object]) -> Row:
    """Spaces separate the cells, and may be in an image's name too."""
    end = next((at for at, cell in enumerate(row.cells, 1) if named_as_image(cell)), 0)
    name = " ".join(row.cells[:end])
    return Row(row.number, [name, *row.cells[end:]]) if end > 1 and names_an_image(name) else row
