"""Reads CSV, TSV, JSON and JSON Lines as rows of text, with every value as it was typed."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES
from pixelgate.components.images.archives import reading
from pixelgate.components.images.formats import MAX_FILE_BYTES, TOO_MANY_BYTES

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *_JSON_SUFFIXES)
MAX_COLUMNS = 1024
IMPLIED_IMAGE, IMPLIED_LABEL = "(image)", "(label)"
"""The columns of JSON entries that have no keys."""

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 50


class Row(NamedTuple):
    number: int
    cells: list[str]


class Sheet(NamedTuple):
    unit: str
    """What a row's number counts: "line" or "entry"."""
    header: list[str] | None
    """None if it is among the rows, or there is none."""
    rows: list[Row]


def read_sheet(name: str, path: Path) -> Sheet:
    with reading(name):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{name} is {TOO_MANY_BYTES}. Divide it into several in one folder.")
        data = path.read_bytes()
    try:
        text = data.decode("utf-8-sig")
        if name.lower().endswith(_JSON_SUFFIXES):
            return _json(name, text)
        return Sheet("line", None, list(_rows(text, _separator(text))))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}, is not UTF-8. Save the file as UTF-8.") from None
    except (csv.Error, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {name}: {error}.") from None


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


def _json(name: str, text: str) -> Sheet:
    try:
        value = _parse(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return _json_lines(name, text)
        raise InputError(f"{name}, line {error.lineno}, is not JSON: {error.msg}.") from None
    return _sheet(name, "entry", list(enumerate(_entries(value), 1)))


def _json_lines(name: str, text: str) -> Sheet:
    entries = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                entries.append((number, _entry(_parse(line))))
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {number}, is not JSON: {error.msg}.") from None
    return _sheet(name, "line", entries)


def _parse(text: str) -> Any:
    return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_without_conflicts)


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        if merged.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} is there twice, with different values")
    return merged


def _entries(value: Any) -> list[dict[str, Any]]:
    """Finds the entries in each of the shapes that people give to labels in JSON."""
    if not isinstance(value, dict):
        return [_entry(entry) for entry in value] if isinstance(value, list) else []
    nested = {key: inner for key, inner in value.items() if isinstance(inner, list | dict)}
    names = {key: inner for key, inner in nested.items() if _is_list_of_text(inner)}
    if splits := {key for key in nested.keys() - names if key.strip().lower() in SPLIT_NAMES}:
        return [{"split": key} | entry for key in sorted(splits) for entry in _entries(value[key])]
    if len(names) == len(value) and any(key.lower() not in SPLIT_NAMES for key in names):
        return [_entry([name, label]) for label, images in names.items() for name in images]
    if not nested:
        return [_entry([name, label]) for name, label in value.items()]
    if len(value) > 1 and all(isinstance(inner, dict) for inner in value.values()):
        return [{IMPLIED_IMAGE: name} | entry for name, entry in value.items()]
    return _entries(max((nested[key] for key in nested if key not in names), key=len, default=[]))


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, str) for v in value)


def _entry(value: Any) -> dict[str, Any]:
    if isinstance(value, list) and len(value) == 2:
        return {IMPLIED_IMAGE: value[0], IMPLIED_LABEL: value[1]}
    if not isinstance(value, dict):
        raise ValueError(f"{json.dumps(value)[:60]} is not an object, or a name and a label")
    return value


def _sheet(name: str, unit: str, entries: list[tuple[int, dict[str, Any]]]) -> Sheet:
    folded = [(n, {key.strip().lower(): v for key, v in entry.items()}) for n, entry in entries]
    header = list({key: None for _, entry in folded for key in entry})
    if len(header) > MAX_COLUMNS:
        raise InputError(f"The entries of {name} have more than {MAX_COLUMNS} different keys.")
    rows = [Row(number, [_text(entry.get(key)) for key in header]) for number, entry in folded]
    return Sheet(unit, header, [row for row in rows if any(row.cells)])


def _text(value: Any) -> str:
    """Several values get a line each, which no class may have."""
    if isinstance(value, list | dict):
        return "\n".join(map(_text, value if isinstance(value, list) else value.items()))
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)
