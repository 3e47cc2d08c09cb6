"""Gives numbered classes the names that a file beside them lists, such as classes.txt."""

import re
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed, natural_order
from pixelgate.components.example_gen.options import NUMBERS, ImageOptions
from pixelgate.components.example_gen.sources.doubts import AmbiguousError, setting
from pixelgate.components.example_gen.sources.item import Listing, kept_apart
from pixelgate.components.example_gen.sources.tables.name_lists import (
    Names,
    find_lists,
    other_lists,
)

_WHOLE_NUMBER = re.compile(r"-?\d+(\.0)?")
_PLAINLY_A_LIST = re.compile(
    r"(?i)(^|/)(classes|synsets|[\w-]*names|label_?map)\.\w+$|\bdata\.yaml$"
)


def name_classes(listing: Listing, files: dict[str, Path], options: ImageOptions) -> None:
    _join_spellings(listing)
    chosen, classes = options.class_names, listing.classes
    if chosen == NUMBERS or not classes or not all(map(_WHOLE_NUMBER.fullmatch, classes)):
        return
    lists = find_lists(files, options, listing.tables)
    if chosen and chosen not in lists:
        raise InputError(f"The data has no list of names called {chosen} (images.class_names).")
    lists = {chosen: lists[chosen]} if chosen else lists
    if not lists:
        unused = {name: path for name, path in files.items() if name not in listing.tables}
        lists = other_lists(unused, set(map(_number, classes)))
    fitting = {name: fit for name, names in lists.items() if (fit := _fitted(names, classes))}
    if not fitting:
        numbers = listed(sorted(classes, key=natural_order))
        misfits = [f"The names in {name} do not fit the classes {numbers}." for name in lists]
        if chosen:
            raise InputError(f"{misfits[0]} Put its number before each name.")
        unread = sorted(
            filter(_PLAINLY_A_LIST.search, files.keys() - lists.keys() - listing.tables)
        )
        misfits += [f"{name} is not a list of names in UTF-8, one to a line." for name in unread]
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


def _number(label: str) -> int:
    return int(label.removesuffix(".0"))


def _join_spellings(listing: Listing) -> None:
    """pandas writes `1.0` in a column with a gap, and `1` in the file beside it that has none."""
    classes = listing.classes
    if all(map(_WHOLE_NUMBER.fullmatch, classes)) and any(f"{c}.0" in classes for c in classes):
        listing.items = [i._replace(label=i.label.removesuffix(".0")) for i in listing.items]


def _fitted(names: Names, classes: set[str]) -> dict[str, str] | None:
    """A bare list counts from 0 or from 1, and only its two ends can tell which."""
    number_of = {label: _number(label) for label in classes}
    numbers = set(number_of.values())
    if isinstance(names, list):
        if min(numbers) not in (0, 1) or max(numbers) - min(numbers) + 1 != len(names):
            return None
        names = dict(enumerate(names, min(numbers)))
    if not numbers <= names.keys():
        return None
    distinct = kept_apart({str(number): names[number] for number in numbers})
    return {label: distinct[str(number)] for label, number in number_of.items()}
