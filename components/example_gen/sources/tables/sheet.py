"""What every kind of labels file boils down to: rows of text, with each value as it was typed."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MAX_COLUMNS = 1024
IMPLIED_IMAGE, IMPLIED_LABEL = "(image)", "(label)"
"""The columns of entries that have no keys."""

Entry = dict[str, Any]


class Row(NamedTuple):
    number: int
    cells: list[str]


class Sheet(NamedTuple):
    unit: str
    """What a row's number counts, such as "line" or "entry"."""
    header: list[str] | None
    """None if it is among the rows, or there is none."""
    rows: list[Row]
    title: str = ""
    """Tells apart the sheets of a workbook."""


def sheet_of(entries: Iterable[tuple[int, Entry]], unit: str = "entry") -> Sheet:
    """A column for each key. The keys of an object within an entry become `outer.inner`."""
    flat = [(number, _flattened(entry)) for number, entry in entries]
    header = list({key: None for _, entry in flat for key in entry})
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"its entries have more than {MAX_COLUMNS} different keys")
    rows = [Row(number, [entry.get(key, "") for key in header]) for number, entry in flat]
    return Sheet(unit, header, [row for row in rows if any(row.cells)])


def as_cell(value: Any) -> str:
    if isinstance(value, float) and (value.is_integer() or value != value):
        return "" if value != value else str(int(value))  # As a column with gaps holds numbers.
    return (
        ""
        if value is None
        else json.dumps(value)
        if isinstance(value, bool)
        else str(value).strip()
    )


def _flattened(entry: Entry) -> dict[str, str]:
    """Several values under one key get a line each, which no class may have."""
    values: dict[str, dict[str, None]] = {}
    for key, value in entry.items():
        for path, leaf in _leaves(key.strip().lower(), value):
            values.setdefault(path, {})[as_cell(leaf)] = None
    return {path: "\n".join(filter(None, cells)) for path, cells in values.items()}


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(f"{path}.{key.strip().lower()}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(path, inner)
    else:
        yield path, value
