"""Classes and groups that the images' paths give: by their folders, or by a pattern."""

import re
from collections import Counter
from collections.abc import Collection

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed
from pixelgate.components.example_gen.options import FOLDERS
from pixelgate.components.example_gen.sources import folders
from pixelgate.components.example_gen.sources.doubts import BY_FOLDERS, AmbiguousError, setting
from pixelgate.components.example_gen.sources.item import Item, Listing, split_by_folders, split_in
from pixelgate.components.example_gen.sources.tree import Tree

_CLASS_DOT_NUMBER = r"(?:^|/)([A-Za-z_]+)\.\d+\.\w+$"
"""As in `cat.123.jpg`. No camera names its files so, whereas IMG_1 and DSC_1 are no classes."""
_CLASS_THEN_NUMBER = r"([^/]*[^/\d ._(-])[ ._(-]*\d+\)?\.\w+$"
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}\.\w+$")
_FEWEST_PER_CLASS = 3
_SAMPLE = 500


def read(tree: Tree) -> Listing:
    if tree.options.label_pattern:
        return _by_pattern(tree, tree.options.label_pattern)
    try:
        listing = folders.read(tree)
    except folders.NoClassesError:
        if by_names := _by_names(tree):
            return by_names
        raise
    if len(listing.classes) < 2:
        return _by_names(tree) or listing
    if tree.options.labels != (FOLDERS,):
        _refuse_other_classes_in_the_names(listing, tree)
    return listing


def with_groups(items: list[Item], pattern: str | None) -> list[Item]:
    if pattern:
        groups = [_taken(pattern, item.name) for item in items]
        if items and not any(groups):
            raise InputError(f"images.group_pattern fits no image's path, such as {items[0].name}.")
    else:
        photos = [_roboflow_photo(item) for item in items]
        copies = Counter(photos)
        groups = [photo if copies[photo] > 1 else "" for photo in photos]
    return [
        item._replace(group=group) if group and (pattern or not item.group) else item
        for item, group in zip(items, groups, strict=True)
    ]


def _roboflow_photo(item: Item) -> str:
    """Roboflow exports several altered copies of a photo, under its name and a hash."""
    match = ".rf." in item.name and _ROBOFLOW_COPY.match(item.name.rpartition("/")[2])
    return f"{item.label}/{match[1]}" if match else ""


def _refuse_other_classes_in_the_names(listing: Listing, tree: Tree) -> None:
    """`monday/cat.1.jpg` beside `monday/dog.1.jpg`, with both in the other folders too."""
    sample = listing.items[:: len(listing.items) // _SAMPLE + 1]
    classes = _classes_by(_CLASS_DOT_NUMBER, [item.name for item in sample])
    pairs = {(item.label, _taken(_CLASS_DOT_NUMBER, item.name)) for item in sample}
    are_mixed = all((label, name) in pairs for label in listing.classes for name in classes)
    are_the_folders = any(name.lower() in label.lower() for label, name in pairs if name)
    if classes and are_mixed and not are_the_folders:
        raise AmbiguousError(
            f"In {tree.root}, the images' names and their folders give different classes.",
            {
                setting("label_pattern", _CLASS_DOT_NUMBER): f"For the classes {listed(classes)}",
                BY_FOLDERS: f"For the classes {listed(sorted(listing.classes))}",
            },
        )


def _by_names(tree: Tree) -> Listing | None:
    if _classes_by(_CLASS_DOT_NUMBER, tree.contents.images):
        return _by_pattern(tree, _CLASS_DOT_NUMBER)
    if classes := _classes_by(_CLASS_THEN_NUMBER, tree.contents.images):
        raise AmbiguousError(
            f"The images in {tree.root} have no classes, unless their names give them.",
            {setting("label_pattern", _CLASS_THEN_NUMBER): f"For the classes {listed(classes)}"},
        )
    return None


def _by_pattern(tree: Tree, pattern: str) -> Listing:
    images = tree.contents.images
    items = [Item(name, _taken(pattern, name), None, place) for name, place in images.items()]
    items = split_by_folders([item for item in items if item.label])
    if not items:
        raise InputError(
            f"images.label_pattern fits no path in {tree.root}, such as {min(images)}."
        )
    return Listing(f"the images' names ({items[0].name} is {items[0].label})", items)


def _classes_by(pattern: str, names: Collection[str]) -> list[str]:
    """Those that the pattern gives, unless they are too few or too many to be meant."""
    sizes = Counter(_taken(pattern, name) for name in names)
    classes = sorted(label for label in sizes if label and not split_in(label))
    labelled = sum(sizes[label] for label in classes)
    is_likely = len(classes) > 1 and labelled >= max(
        _FEWEST_PER_CLASS * len(classes), sizes[""] / 2
    )
    return classes if is_likely else []


def _taken(pattern: str, name: str) -> str:
    match = re.search(pattern, name)
    return (match and match[1]) or ""
