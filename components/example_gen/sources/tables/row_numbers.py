"""Stops where the numbers in a labels file refer to the rows of another file, not to images."""

from collections.abc import Callable

from pixelgate.components.example_gen.sources.doubts import AmbiguousError, excluding
from pixelgate.components.example_gen.sources.tables.table import Table


def refuse_numbers_of_rows(used: list[Table], find_others: Callable[[], list[Table]]) -> None:
    """`7,cat` is not about 7.jpg if another file has `7,12.jpg`."""
    numbered = {table: images for table in used if (images := _by_number(table))}
    for other in find_others() if numbered else ():
        if other.columns.label.is_named or _by_number(other):
            continue  # Only a plain list of the files is there to be referred to.
        for table, images in numbered.items():
            if number_and_image := _first_conflict(images, other):
                number, image = number_and_image
                raise AmbiguousError(
                    f"In {table.columns.grid.name}, {number} may be {images[number]}, or {image} "
                    f"as {other.name} has it. If it is the latter, join the two in one CSV.",
                    {excluding(other.file, table.options): f"If it is {images[number]}"},
                )


def _by_number(table: Table) -> dict[str, str]:
    """Empty unless numbers stand for its images."""
    cells = [row.cells[table.columns.image] for row in table.rows]
    if not all(map(str.isdecimal, cells)):
        return {}
    return {cell: item.name for cell, item in zip(cells, table.items, strict=True)}


def _first_conflict(images: dict[str, str], other: Table) -> tuple[str, str] | None:
    """A number that `other` gives to another image, in a column that has most of the numbers."""
    grid = other.columns.grid
    for column in range(len(grid.header)):
        shares_most = 2 * len(grid.values(column) & images.keys()) > len(images)
        is_a_key = len(grid.values(column)) == len(grid.rows) and grid.header[column]
        if not (shares_most and is_a_key):
            continue
        for item, row in zip(other.items, other.rows, strict=True):
            number = row.cells[column]
            if not item.place.problem and images.get(number, item.name) != item.name:
                return number, item.name
    return None
