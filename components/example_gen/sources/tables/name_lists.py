"""Reads lists of class names, such as classes.txt or label_map.json."""

import csv
import json
import re
from collections.abc import Callable, Collection
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.tables.grid import LABEL_NAMES, plain
from pixelgate.components.example_gen.sources.tables.reading import read_workbook
from pixelgate.components.images.formats import named_as_image, stand_in

_FILE_NAME = re.compile(
    r"(?i)(class|label|synset|categor|name|map|legend|species|breed)[^/]*"
    r"\.(txt|csv|tsv|json|xlsx)$|\.names$|data(set)?\.ya?ml$"
)
_JSON_KEYS = ("classes", "class_names", "id2label", "label2id", "names", "categories")
_HEADER = re.compile(r"(?i)((class|label|category|name|id|index)(es|s)?[\W_]*)+")
_NUMBER_FIRST = re.compile(r'"?(\d+)(?:\.0)?"?[\s,;:=]+"?([^"]+)"?')
_NUMBER_LAST = re.compile(r'"?([^"]+?)"?[,;:=\t]\s*"?(\d+)"?')
_NUMBER_AFTER_A_SPACE = re.compile(r"(.+?) +(\d+)")
_NUMBER_COLUMN = re.compile(r"(?i)(class|label|category)([ _]?(id|index|idx|number))?|id")
_NAME_COLUMN = re.compile(r"(?i)((class|label|category|display)[ _]?)?name")
_PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}
_PLAIN_TABLES = (".csv", ".tsv", ".json")
_MOST_LOOKED_AT = 20
_MAX_BYTES = 2_000_000

Names = list[str] | dict[int, str]
"""In order, or by number."""


def only_lists(files: dict[str, Path], images: int, options: ImageOptions) -> set[str]:
    """The files that hold only class names. `0 cat` could pass for a row about 0.jpg."""
    return {
        name
        for name, names in find_lists(files, options).items()
        if 2 * len(names) <= images and not _has_more_than_names(name, files[name])
    }


def _has_more_than_names(name: str, path: Path) -> bool:
    """A labels file may list its classes under a key, or on a sheet, of their own."""
    if name.lower().endswith(".xlsx"):
        return len(read_workbook(path)) > 1
    value = json.loads(path.read_text("utf-8-sig")) if name.lower().endswith(".json") else None
    return isinstance(value, dict) and sum(isinstance(v, list | dict) for v in value.values()) > 1


def find_lists(
    files: dict[str, Path], options: ImageOptions, tables: Collection[str] = ()
) -> dict[str, Names]:
    """`tables` are the labels files, of which those with keys or sheets may hold a list too."""
    own = {name for name in tables if name.lower().endswith((".json", ".xlsx"))}
    names = [name for name in sorted(files) if name in own or may_list(name, options)]
    found = {name: _read(name, files[name]) for name in names}
    return {name: names for name, names in found.items() if names}


def other_lists(files: dict[str, Path], numbers: set[int]) -> dict[str, Names]:
    """Files of any name, such as signs.csv, that give a word to exactly these numbers."""
    tables = [name for name in sorted(files) if name.lower().endswith(_PLAIN_TABLES)]
    found = {name: _read(name, files[name]) for name in tables[:_MOST_LOOKED_AT]}
    return {
        name: names
        for name, names in found.items()
        if isinstance(names, dict) and names.keys() == numbers
        if all(word[:1].isalpha() for word in names.values())
    }


def may_list(name: str, options: ImageOptions) -> bool:
    return name == options.class_names or is_named_as_list(name)


def is_named_as_list(name: str) -> bool:
    return bool(_FILE_NAME.search(name))


def _read(name: str, path: Path) -> Names | None:
    try:
        if path.stat().st_size > _MAX_BYTES:
            return None
        if name.lower().endswith(".xlsx"):
            return _in_workbook(path)
        text = path.read_text("utf-8-sig")
        parse = _PARSERS.get(Path(name).suffix.lower())
        names = _in_json(parse(text)) if parse else _in_lines(text)
    except Exception:  # Each library fails in its own way.
        return None
    return None if stand_in(text.encode()) else _unless_labels(names)


def _unless_labels(names: Names | None) -> Names | None:
    values = list(names.values() if isinstance(names, dict) else names or [])
    names_images = any(named_as_image(word) for v in values for word in re.split(r"[\s,;|\"]", v))
    are_labels = len(set(values)) < 0.9 * len(values) or all(
        v.strip(",;").isdecimal() for v in values
    )
    return None if names_images or are_labels else names


def _in_workbook(path: Path) -> Names | None:
    """The only sheet that has numbers and names."""
    texts = ["\n".join("\t".join(row.cells) for row in sheet.rows) for sheet in read_workbook(path)]
    lists = [names for text in texts if isinstance(names := _unless_labels(_in_lines(text)), dict)]
    return lists[0] if len(lists) == 1 else None


def _in_lines(text: str) -> Names | None:
    lines = [line.strip() for line in text.splitlines() if line.strip(" \t,;")]
    if len(lines) == 1:
        names = [name.strip() for name in lines[0].split(",")]
        is_a_header = not set(map(plain, names)).isdisjoint(LABEL_NAMES)
        return names if len(names) > 1 and not is_a_header else None
    if lines and len(header := re.split("[,;\t]", lines[0])) > 2 and not re.search(r"\d", lines[0]):
        return _in_columns(lines, separator=lines[0][len(header[0])])
    if lines and _HEADER.fullmatch(lines[0]):
        lines = lines[1:]
    for pattern, number, name in (_NUMBER_FIRST, 1, 2), (_NUMBER_LAST, 2, 1):
        # A title and a header, in any words, may stand above the rows.
        rows = list(takewhile(bool, map(pattern.fullmatch, reversed(lines))))
        if len(rows) > 1 and 2 * len(rows) >= len(lines):
            return _by_number([(row[number], row[name]) for row in rows if row])
    if any("\t" in line or re.search(r",\S", line) for line in lines):
        return None
    return _numbered_after_a_space(lines) or lines


def _numbered_after_a_space(lines: list[str]) -> Names | None:
    """`cat 0` and `dog 1`, but not `type 1` and `type 2`, or `Boeing 737`."""
    rows = [row for line in lines if (row := _NUMBER_AFTER_A_SPACE.fullmatch(line))]
    names = {int(row[2]): row[1] for row in rows}
    if len(set(names.values())) < len(lines) or max(names, default=0) > len(lines):
        return None
    return names


def _in_columns(lines: list[str], separator: str) -> Names | None:
    """Under a header such as `id,name,count`."""
    header, *rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    named = [column for column, cell in enumerate(header) if _NAME_COLUMN.fullmatch(cell)]
    numbered = [column for column, cell in enumerate(header) if _NUMBER_COLUMN.fullmatch(cell)]
    readings = [
        _by_number([(row[number], row[name]) for row in rows])
        for number in numbered or [0]
        for name in named
    ]
    found = [names for names in readings if names]
    return found[0] if found and all(names == found[0] for names in found) else None


def _in_json(value: Any) -> Names | None:
    if isinstance(value, list):
        if all(isinstance(entry, dict) for entry in value):
            return _by_number([(entry.get("id"), entry.get("name")) for entry in value])
        return value if all(isinstance(entry, str) for entry in value) else None
    if not isinstance(value, dict):
        return None
    if key := next((key for key in _JSON_KEYS if key in value), None):
        return _in_json(value[key])
    if all(isinstance(entry, list) and len(entry) == 2 for entry in value.values()):
        return _by_number([(number, name) for number, (_, name) in value.items()])  # Keras's form.
    return _by_number(list(value.items())) or _by_number([(v, k) for k, v in value.items()])


def _by_number(pairs: list[tuple[Any, Any]]) -> dict[int, str] | None:
    names = {int(n): s.strip() for n, s in pairs if _is_a_number(n) and isinstance(s, str)}
    return names if len(names) == len(pairs) else None


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | str) and str(value).isdecimal()
