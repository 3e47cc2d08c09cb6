"""Works out which column of a labels file names the images, and stops where two may."""

import re

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.example_gen.sources.masks import may_be_a_mask
from pixelgate.components.example_gen.sources.tables.finder import Finder
from pixelgate.components.example_gen.sources.tables.grid import IMAGE_NAMES, Grid
from pixelgate.components.images.formats import named_as_image

_NEARLY = 0.9
_ABOUT_IMAGES = re.compile(r"(?i)(image|img|photo|picture|pic|file|path|ur[il]|link)s?$")
_A_COUNTER = re.compile(r"row(id|no|number)?|line|(level|unnamed)0|s[lr]?no|(task|annotation)id")


def find_image_column(grid: Grid, free: list[int], finder: Finder) -> int:
    """Any column of numbers can pass for the names of numbered files, so numbers count last."""
    free = [column for column in free if grid.header[column]]  # pandas's index has no name.
    found = {c: sum(bool(finder.find(cell)) for cell in set(grid.sample(c))) for c in free}
    fitting = [column for column in free if found[column]]
    columns = [
        c for c in fitting if not _holds_numbers(grid, c) and not _repeats(grid, c)
    ] or fitting
    if not any(
        not _holds_numbers(grid, c) or grid.called([*IMAGE_NAMES, "id"], [c]) for c in columns
    ):
        grid.refuse_pixels()
    if not columns:
        row = grid.rows[0]
        is_a_header = not all(map(str.isdecimal, grid.header))
        begins = f"Its columns are {grid.listed}, and" if is_a_header else "Its"
        raise InputError(
            f"No column of {grid.name} names an image that is there. {begins} {grid.unit} "
            f"{row.number} holds {', '.join(row.cells)[:200]}."
        )
    most = max(found[column] for column in columns)
    best = [column for column in columns if found[column] >= _NEARLY * most]
    named = grid.called(IMAGE_NAMES, columns)
    first, *rivals = named or [c for c in best if not grid.is_geometry(c)] or best
    rivals = [column for column in rivals if _pairs_otherwise(grid, first, column, finder)]
    if not named and all(map(may_be_a_mask, grid.sample(first))):
        rivals = [column for column in fitting if column != first]
    if _holds_numbers(grid, first):
        rivals += [c for c in free if not found[c] and _is_meant_for_images(grid, c, bool(named))]
    if rivals:
        raise AmbiguousError(
            f"Cannot tell which column of {grid.name} names the images.",
            dict(_reading(grid, column, finder) for column in [first, *rivals]),
        )
    if _holds_numbers(grid, first):
        _refuse_a_counter(grid, first, finder)
        _refuse_counting_from_elsewhere(grid, first, finder)
    return first


def _holds_numbers(grid: Grid, column: int) -> bool:
    sample = grid.sample(column)
    return 2 * sum(map(str.isdecimal, sample)) > len(sample)


def _repeats(grid: Grid, column: int) -> bool:
    """A class may have a picture of its own, such as cat.jpg, and is no image's name for that."""
    sample = grid.sample(column)
    return len(grid.values(column)) < len(grid.rows) / 2 and not any(map(named_as_image, sample))


def _is_meant_for_images(grid: Grid, column: int, other_is_named: bool) -> bool:
    """Such a column, when it fits no file, leaves a fitting `id` in doubt."""
    sample = grid.sample(column)
    if any(named_as_image(cell.partition("?")[0]) for cell in sample):
        return True
    is_named = grid.called(IMAGE_NAMES, [column]) or _ABOUT_IMAGES.search(grid.header[column])
    return bool(sample and is_named) and not other_is_named


def _pairs_otherwise(grid: Grid, first: int, second: int, finder: Finder) -> bool:
    """A full path and a bare name of the same image are one reading."""
    for row in grid.rows[:: max(1, len(grid.rows) // 200)]:
        one, other = (set(finder.find(row.cells[column])) for column in (first, second))
        if other and not (one and one <= other):
            return True
    return False


def _reading(grid: Grid, column: int, finder: Finder) -> tuple[str, str]:
    row = next(row for row in grid.rows if row.cells[column])
    matches = finder.find(row.cells[column])
    image = matches[0][0] if matches else "no file here"
    header, typed = grid.header[column], row.cells[column][:100]
    return setting("image_column", header), f"{header}, where {typed} is {image}"


def _refuse_a_counter(grid: Grid, column: int, finder: Finder) -> None:
    if any(map(_A_COUNTER.fullmatch, grid.names(column))):
        raise AmbiguousError(
            f"The column {grid.header[column]} of {grid.name} may only count the rows, and no "
            "other names an image that is there.",
            dict([_reading(grid, column, finder)]),
        )


def _refuse_counting_from_elsewhere(grid: Grid, column: int, finder: Finder) -> None:
    """Rows 1 to 90 beside files 0 to 89 fit all but one, and give each its neighbour's label."""
    numbers = {int(cell) for cell in grid.values(column) if cell.isdecimal()}
    low, high = min(numbers), max(numbers)
    for missing, spare in (high, low - 1), (low, high + 1):
        if not finder.find(str(missing)) and (unnamed := finder.find(str(spare))):
            raise AmbiguousError(
                f"The column {grid.header[column]} of {grid.name} runs from {low} to {high}, but "
                f"there is no image {missing}, and there is {unnamed[0][0]}. The two may be "
                "counted from different starts.",
                {setting("image_column", grid.header[column]): "If they are the images' names"},
            )
