"""Gives numbered classes the names that a file beside them lists, such as classes.txt."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed, natural_order
from pixelgate.components.example_gen.options import NUMBERS, ImageOptions
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.images.formats import named_as_image, stand_in

_FILE_NAME = re.compile(
    r"(?i)(class|label|synset|categor|name|map)[^/]*\.(txt|csv|tsv|json)$|\.names$|data(set)?\.ya?ml$"
)
_JSON_KEYS = ("classes", "class_names", "id2label", "label2id", "names", "categories")
_HEADER = re.compile(r"(?i)((class|label|category|name|id|index)(es|s)?[\W_]*)+")
_NUMBER_FIRST = re.compile(r'"?(\d+)"?[\s,;:=]+"?([^"]+)"?')
_NUMBER_LAST = re.compile(r'"?([^"]+?)"?[,;:=\t]\s*"?(\d+)"?')
_PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}
_MAX_BYTES = 2_000_000

Names = list[str] | dict[int, str]
"""In order, or by number."""


def only_lists(files: dict[str, Path], images: int, options: ImageOptions) -> set[str]:
    """The files that hold only class names. `0 cat` could pass for a row about 0.jpg."""
    return {
        name
        for name, names in _find_lists(files, options).items()
        if 2 * len(names) <= images and not _has_more_than_names(name, files[name])
    }


def _has_more_than_names(name: str, path: Path) -> bool:
    """A JSON labels file may list its classes under a key of their own."""
    value = json.loads(path.read_text("utf-8-sig")) if name.lower().endswith(".json") else None
    return isinstance(value, dict) and sum(isinstance(v, list | dict) for v in value.values()) > 1


def _find_lists(files: dict[str, Path], options: ImageOptions) -> dict[str, Names]:
    found = {name: _read(name, files[name]) for name in sorted(files) if may_list(name, options)}
    return {name: names for name, names in found.items() if names}


def may_list(name: str, options: ImageOptions) -> bool:
    return name == options.class_names or is_named_as_list(name)


def is_named_as_list(name: str) -> bool:
    return bool(_FILE_NAME.search(name))


def name_classes(listing: Listing, files: dict[str, Path], options: ImageOptions) -> None:
    chosen, classes = options.class_names, listing.classes
    if chosen == NUMBERS or not classes or not all(map(str.isdecimal, classes)):
        return
    lists = _find_lists(files, options)
    if chosen and chosen not in lists:
        raise InputError(f"The data has no list of names called {chosen} (images.class_names).")
    lists = {chosen: lists[chosen]} if chosen else lists
    fitting = {name: fit for name, names in lists.items() if (fit := _fitted(names, classes))}
    if not fitting:
        numbers = listed(sorted(classes, key=natural_order))
        misfits = [f"The names in {name} do not fit the classes {numbers}." for name in lists]
        if chosen:
            raise InputError(f"{misfits[0]} Put its number before each name.")
        listing.findings += [f"{misfit} The numbers are kept." for misfit in misfits]
        return
    name, names = next(iter(fitting.items()))
    if any(other != names for other in fitting.values()):
        first = min(classes)
        readings = {
            setting("class_names", n): f"If {first} is {fitting[n][first]}" for n in fitting
        }
        readings[setting("class_names", NUMBERS)] = "To keep the numbers"
        raise AmbiguousError(f"{listed(list(fitting))} name the classes differently.", readings)
    listing.items = [item._replace(label=names.get(item.label, "")) for item in listing.items]
    listing.layout += f", with the class names of {name}"


def kept_apart(names: dict[str, str]) -> dict[str, str]:
    """Two classes with one name, such as ImageNet's cranes, must not become one."""
    uses = Counter(names.values())
    return {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in names.items()}


def _fitted(names: Names, classes: set[str]) -> dict[str, str] | None:
    """A bare list counts from 0 or from 1, and only its two ends can tell which."""
    numbers = set(map(int, classes))
    if isinstance(names, list):
        if min(numbers) > 1 or max(numbers) - min(numbers) + 1 != len(names):
            return None
        names = dict(enumerate(names, min(numbers)))
    if not numbers <= names.keys():
        return None
    return kept_apart({label: names[int(label)] for label in classes})


def _read(name: str, path: Path) -> Names | None:
    try:
        if path.stat().st_size > _MAX_BYTES:
            return None
        text = path.read_text("utf-8-sig")
        parse = _PARSERS.get(Path(name).suffix.lower())
        names = _in_json(parse(text)) if parse else _in_lines(text)
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return None
    values = list(names.values() if isinstance(names, dict) else names or [])
    names_images = any(named_as_image(word) for v in values for word in re.split(r"[\s,;|\"]", v))
    are_labels = len(set(values)) < 0.9 * len(values) or all(map(str.isdecimal, values))
    return None if names_images or are_labels or stand_in(text.encode()) else names


def _in_lines(text: str) -> Names | None:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if lines and _HEADER.fullmatch(lines[0]):
        lines = lines[1:]
    for pattern, number, name in (_NUMBER_FIRST, 1, 2), (_NUMBER_LAST, 2, 1):
        for rows in lines, lines[1:]:  # The first line may be a header in any words.
            matches = list(filter(None, map(pattern.fullmatch, rows)))
            if len(matches) == len(rows) > 1:
                return _by_number([(match[number], match[name]) for match in matches])
    return None if any("\t" in line or re.search(r",\S", line) for line in lines) else lines


def _in_json(value: Any) -> Names | None:
    if isinstance(value, list):
        if all(isinstance(entry, dict) for entry in value):
            return _by_number([(entry.get("id"), entry.get("name")) for entry in value])
        return value if all(isinstance(entry, str) for entry in value) else None
    if not isinstance(value, dict):
        return None
    if key := next((key for key in _JSON_KEYS if key in value), None):
        return _in_json(value[key])
    return _by_number(list(value.items())) or _by_number([(v, k) for k, v in value.items()])


def _by_number(pairs: list[tuple[Any, Any]]) -> dict[int, str] | None:
    names = {int(n): s.strip() for n, s in pairs if _is_a_number(n) and isinstance(s, str)}
    return names if len(names) == len(pairs) else None


def _is_a_number(value: Any) -> bool:
    return isinstance(value, int | str) and str(value).isdecimal()
