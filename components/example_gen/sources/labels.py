"""A labels file: a row for each image, with its label and perhaps its split and group."""

import os
import re
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.columns import Columns, find_columns, plain
from pixelgate.components.example_gen.sources.finder import Finder
from pixelgate.components.example_gen.sources.item import (
    SPLIT_NAMES,
    Item,
    Listing,
    Place,
    split_in,
    split_of_file,
)
from pixelgate.components.example_gen.sources.sheets import SUFFIXES, read_sheet
from pixelgate.components.example_gen.sources.tree import Tree
from pixelgate.components.images.formats import named_as_image

_IS_VALID = {"true": VALIDATION, "1": VALIDATION, "false": TRAIN, "0": TRAIN}
_USUAL_NAME = re.compile("label|annotation|metadata|truth", re.IGNORECASE)
_MODEL_OUTPUT = re.compile("submission|prediction|preds|result", re.IGNORECASE)
_MOST_IN_A_FOLDER = 20


class LabelsFile(NamedTuple):
    name: str
    items: list[Item]
    layout: str
    label_is_named: bool
    labels: list[str]
    """Of every row, even past a fault."""
    fault: str | None
    """What is wrong with its first faulty row. It matters only if the file is used."""


def is_labels_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def read_file(tree: Tree, name: str, path: Path, options: ImageOptions) -> LabelsFile:
    shown = f"{tree.root}/{name}"
    sheet, finder = read_sheet(shown, path), Finder(tree, name)
    columns = find_columns(shown, sheet, finder, options)
    items, own_split, fault = [], split_of_file(name), None
    for number, cells in columns.rows:
        try:
            if cells != columns.header and (item := _item(cells, columns, finder, own_split)):
                items.append(item if item.name else item._replace(name=f"{name}:{number}"))
        except ValueError as error:
            fault = f"{shown}, {sheet.unit} {number}: {error}."
            break
    roles = {"split": columns.split, "group": columns.group}
    if len(columns.labels) == 1:
        roles = {"label": columns.labels[0], **roles}
    renamed = [
        f"{role}: {columns.header[index]}"
        for role, index in roles.items()
        if index is not None and plain(columns.header[index]) != role
    ]
    layout = f"{name} ({', '.join(renamed)})" if renamed else name
    label_is_named = columns.label_is_named or bool(options.label_column)
    labels = [_label(row.cells, columns) for row in columns.rows]
    return LabelsFile(name, items, layout, label_is_named, labels, fault)


def combine(files: list[LabelsFile]) -> Listing:
    for file in files:
        if file.fault:
            raise InputError(file.fault)
    items = [item for file in files for item in file.items]
    if not any(item.split for item in items):
        items = _split_by_folders(items)
    return Listing(", ".join(file.layout for file in files), items)


def _split_by_folders(items: list[Item]) -> list[Item]:
    """Images in `train/` and `test/` have a split, though no row says so."""
    parts = {folder: folder.split("/") for folder in map(_folder, items)}
    paths = [names for folder, names in parts.items() if folder]
    shared = len(os.path.commonprefix(paths))  # noqa: RUF071 (of lists, so by whole names)
    splits = {
        folder: next(filter(None, map(split_in, names[shared:])), None)
        for folder, names in parts.items()
    }
    trained = {item.label for item in items if splits[_folder(item)] == TRAIN}
    if len(trained) < 2 or set(splits.values()) <= {TRAIN, None}:
        return items  # Such a folder is a class, or the only split.
    return [item._replace(split=splits[_folder(item)]) for item in items]


def _folder(item: Item) -> str:
    return "" if item.place.problem else item.name.rpartition("/")[0]


def _item(cells: list[str], columns: Columns, finder: Finder, split: str | None) -> Item | None:
    if any(cells[len(columns.header) :]):
        raise ValueError("it has more cells than the header. Put quotes around such a value")
    typed, label = cells[columns.image], _label(cells, columns)
    if "\n" in typed + label:
        raise ValueError(f"{(typed + ' ' + label)[:80]!r} has several labels, or an open quote")
    if columns.split is not None and (given := cells[columns.split]):
        is_flag = plain(columns.header[columns.split]) == "isvalid"
        if not (split := (_IS_VALID if is_flag else SPLIT_NAMES).get(given.lower())):
            raise ValueError(f"the split is {given!r}, but must be train, validation or test")
    matches = finder.find(typed, split)
    if len(matches) > 1:
        raise ValueError(f"{typed} may be {matches[0][0]} or {matches[1][0]}. Give its whole path")
    if not (matches or label or named_as_image(typed)):
        return None  # A remark, or a footer.
    name, place = matches[0] if matches else (typed, Place("", problem="no such image"))
    if not label:
        place = Place("", problem="it has no label")
    return Item(name, label, split, place, "" if columns.group is None else cells[columns.group])


def _label(cells: list[str], columns: Columns) -> str:
    if len(columns.labels) == 1:
        return cells[columns.labels[0]]
    return "\n".join(columns.header[i] for i in columns.labels if cells[i].startswith("1"))


def discover(tree: Tree, by_folders: Listing | None, options: ImageOptions) -> Listing | None:
    """The labels files in a folder or an archive, unless class folders explain it better."""
    files, errors = [], {}
    for name, path in _candidates(tree).items():
        try:
            files.append(read_file(tree, name, path, options))
        except InputError as error:
            errors[name] = error
    if any(file.label_is_named for file in files):  # Then the others hold captions or the like.
        files = [file for file in files if file.label_is_named or _is_usual(file.name)]
    if by_folders:
        files = _over_folders(files, by_folders)
        if not options.label_column:
            errors = {name: error for name, error in errors.items() if _is_about_images(tree, name)}
            by_folders.findings += [f"Not used: {error}" for error in errors.values()]
            errors = {name: error for name, error in errors.items() if "label" in name.lower()}
    if not files:
        if errors:  # Going on by folders could put other classes in place of those meant.
            raise errors[max(errors, key=_is_usual)]
        return None
    listing = combine(files)
    _refuse_rivals(tree, files)
    listing.findings = [f"Not used: {error}" for name, error in errors.items() if _is_usual(name)]
    if unnamed := tree.contents.images.keys() - {item.name for item in listing.items}:
        listing.findings.append(
            f"Not used, since no labels file names them: {count(len(unnamed), 'image')}, "
            f"such as {min(unnamed)}."
        )
    return listing


def _candidates(tree: Tree) -> dict[str, Path]:
    """Leaves out a model's answers, and folders with a file of notes beside each image."""
    files = {name: path for name, path in tree.contents.data_files.items() if is_labels_file(name)}
    per_folder = Counter(Path(name).parent for name in files)
    return {
        name: path
        for name, path in sorted(files.items())
        if per_folder[Path(name).parent] <= _MOST_IN_A_FOLDER
        and not _MODEL_OUTPUT.search(Path(name).name)
    }


def _is_usual(name: str) -> bool:
    return bool(_USUAL_NAME.search(Path(name).name) or split_of_file(Path(name).name))


def _is_about_images(tree: Tree, name: str) -> bool:
    """Tells a labels file with a fault from, say, a list of class names."""
    try:
        with tree.contents.data_files[name].open("rb") as file:
            return any(map(named_as_image, re.findall(r"\.\w+", file.read(4096).decode("latin-1"))))
    except OSError:
        return True


def _over_folders(files: list[LabelsFile], by_folders: Listing) -> list[LabelsFile]:
    """The files that overrule class folders: they cover most images, and are meant as labels."""
    classes = {item.label for item in by_folders.items}
    meant = [
        file
        for file in files
        if (file.label_is_named or "label" in file.name.lower())
        and (_is_usual(file.name) or classes.isdisjoint(file.labels))
    ]
    if 2 * sum(len(file.labels) for file in meant) > len(by_folders.items):
        return meant
    by_folders.findings += [
        f"{file.name} is not used, since the folders give the classes. To use it, give it as the "
        "data."
        for file in files
        if file.label_is_named
    ]
    return []


def _refuse_rivals(tree: Tree, files: list[LabelsFile]) -> None:
    """Files for different splits may share an image. Others would be two versions of the truth."""
    names = {file.name: {item.name for item in file.items} for file in files}
    for first, second in combinations(names, 2):
        splits = {split_of_file(first), split_of_file(second)}
        if (len(splits) == 1 or None in splits) and not names[first].isdisjoint(names[second]):
            raise InputError(
                f"In {tree.root}, both {first} and {second} label "
                f"{min(names[first] & names[second])}. Give one of them as the data."
            )
