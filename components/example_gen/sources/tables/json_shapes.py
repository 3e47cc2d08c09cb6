"""Finds the entries in each of the shapes that people give to labels in JSON and JSON Lines."""

import io
import json
from typing import Any

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES
from pixelgate.components.example_gen.sources.tables import exports
from pixelgate.components.example_gen.sources.tables.grid import IMAGE_NAMES, plain
from pixelgate.components.example_gen.sources.tables.sheet import (
    IMPLIED_IMAGE,
    IMPLIED_LABEL,
    Entry,
    Sheet,
    sheet_of,
)
from pixelgate.components.images.formats import named_as_image


def read(name: str, text: str) -> Sheet:
    try:
        value = parse(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return _json_lines(name, text)
        raise InputError(f"{name}, line {error.lineno}, is not JSON: {error.msg}.") from None
    return sheet_of(enumerate(exports.from_json(value) or _entries(value), 1))


def parse(text: str) -> Any:
    """Numbers stay as they were typed."""
    return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_without_conflicts)


def _json_lines(name: str, text: str) -> Sheet:
    entries = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                entries.append((number, _entry(parse(line))))
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {number}, is not JSON: {error.msg}.") from None
    return sheet_of(entries, "line")


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} is there twice, with different values")
    return merged


def _entries(value: Any) -> list[Entry]:
    if _is_list_of_text(value):
        return [{IMPLIED_IMAGE: name} for name in value]
    if not isinstance(value, dict):
        return [_entry(entry) for entry in value] if isinstance(value, list) else []
    if rows := _rows_of_columns(value):
        return rows
    nested = {key: inner for key, inner in value.items() if isinstance(inner, list | dict)}
    names = {key: inner for key, inner in nested.items() if _is_list_of_text(inner)}
    splits = {key for key in nested if key.strip().lower() in SPLIT_NAMES}
    if splits - names.keys() or (splits and names.keys() <= splits):  # Else `train` is a class.
        return [{"split": key} | entry for key in sorted(splits) for entry in _entries(value[key])]
    if len(names) == len(value) and not any(map(named_as_image, names)):
        return [_entry([name, label]) for label, images in names.items() for name in images]
    if nested.keys() == names.keys() and (not names or all(map(named_as_image, value))):
        return [_entry([name, label]) for name, label in value.items()]
    if len(value) > 1 and all(isinstance(inner, dict) for inner in value.values()):
        return [{IMPLIED_IMAGE: name} | entry for name, entry in value.items()]
    return _entries(max((nested[key] for key in nested if key not in names), key=len, default=[]))


def _rows_of_columns(value: dict[str, Any]) -> list[Entry] | None:
    """As pandas saves a table: a list for each column, or an object by the row's number."""
    names = set(map(plain, value))
    if names.isdisjoint(IMAGE_NAMES) or not all(isinstance(c, list | dict) for c in value.values()):
        return None
    columns = {k: c if isinstance(c, dict) else dict(enumerate(c)) for k, c in value.items()}
    first, *others = columns.values()
    if not others or any(other.keys() != first.keys() for other in others):
        return None
    rows = [{key: column[row] for key, column in columns.items()} for row in first]
    cells = [cell for row in rows[:1] for cell in row.values()]
    are_classes = all(isinstance(cell, str) and named_as_image(cell) for cell in cells)
    return None if are_classes or any(isinstance(cell, dict) for cell in cells) else rows


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, str) for v in value)


def _entry(value: Any) -> Entry:
    if isinstance(value, list) and len(value) == 2:
        return {IMPLIED_IMAGE: value[0], IMPLIED_LABEL: value[1]}
    if not isinstance(value, dict):
        raise ValueError(f"{json.dumps(value)[:60]} is not an object, or a name and a label")
    return value
