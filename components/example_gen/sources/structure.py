"""Tells folders that only organise a data set from those that are its classes."""

import re
from collections import Counter
from statistics import median

from pixelgate.components.common.wording import listed
from pixelgate.components.example_gen.sources.doubts import (
    BY_FOLDERS,
    AmbiguousError,
    excluding,
    setting,
)
from pixelgate.components.example_gen.sources.masks import is_named_as_masks
from pixelgate.components.example_gen.sources.nodes import Node
from pixelgate.components.example_gen.sources.tree import Tree

_ANY_IMAGES = re.compile(r"(?i)(jpeg|all[ _-]?)?images|imgs?|jpe?g|data|dataset")
_UNLABELLED = re.compile(
    r"(?i)_?(un(labell?ed|sorted)([ _-](data|images|photos))?|to[ _-]?(sort|label|predict)|inbox"
    r"|no_label|(new|untitled) folder[ (\d)]*|test|testing|val|validation|pred(ict)?|inference)"
)
_BY_PRODUCTS = re.compile(
    r"(?i)annotations?|trimaps|segmentations?\w*|ground[ _-]?truth|thumbnails|previews|backups?"
    r"|predictions|visuali[sz]ations|augmented"
)
_OF_A_PROJECT = re.compile(
    r"(?i)docs|assets|figures|plots|runs|logs|checkpoints|outputs?|results|samples|examples"
)
"""These may be classes too, so they count only with far fewer images than the rest."""
_BATCH = re.compile(
    r"(?i)(.*[ _-])?(part|batch|fold|shard|chunk|images|set|split|session|upload|week|day"
    r"|cam|camera|site|run|plate|lot|patient|subject|folder|dis[ck]|vol|archive|photos|data)"
    r"[ _-]?\(?\d+\)?|(part|batch)[ _-][a-z]|\d{3}(apple|canon|nikon|media|gopro|msdcf)"
    r"|(19|20)\d\d[ _.-]\d\d([ _.-]\d\d)?|(.*[ _-])?20\d\d-?[01]\d-?[0-3]\d([ _t].*)?"
)
_VERSION = re.compile(
    r"(?i)(.*[ _-])?(raw|original|augmented|(pre)?processed|resized|cropped|segmented|gr[ae]yscale"
    r"|backup|copy|v\d+)([ _-](data(set)?|images?))?|(19|20)\d\d"
)
_AS_A_COPY = re.compile(r"(?i)( -)? copy( \(?\d+\)?)?$| \(\d+\)$")
"""What a file manager adds to the name of a folder that is there already."""
_NEAREST_FOLDER = r"([^/]+)/[^/]+$"
_NEARLY, _FEWEST_NAMES = 0.9, 10

Classes = list[tuple[str, Node]]
"""Each would-be class and its folder. A class has a folder in each split."""


def holds_any_images(name: str) -> bool:
    """Whether a folder's name says only that there are images in it."""
    return bool(_ANY_IMAGES.fullmatch(name))


def is_unlabelled(name: str) -> bool:
    """Whether a folder in `test/` is there only because loaders want one."""
    return holds_any_images(name) or bool(_UNLABELLED.fullmatch(name)) or name.lower() == "unknown"


def refuse_structure(classes: Classes, tree: Tree) -> None:
    """Stops where the folders may well not be the classes."""
    if len({label for label, _ in classes}) > 1:
        _refuse_a_class_within_a_class(classes, tree)
        _refuse_two_levels(classes, tree)
        _refuse_names_of_structure(classes, tree)
        _refuse_a_second_version(classes, tree)


def _refuse_a_class_within_a_class(classes: Classes, tree: Tree) -> None:
    """As when a download holds a copy of itself, or a folder was dropped on another."""
    labels = {label for label, _ in classes}
    for label, node in classes:
        if not node.folders:
            continue
        inner, others = node.unwrapped().folders, labels - {label}
        is_a_copy = len(others) > 1 and _holds_all(node, {other.lower() for other in others})
        again = sorted(others if is_a_copy else inner.keys() & others)
        if is_a_copy or not all(map(str.isdecimal, again)):  # Numbers recur by chance.
            folder = node.path if is_a_copy else inner[again[0]].path
            raise AmbiguousError(
                f"In {tree.root}, {node.path} holds {listed(again)}, and so does the folder above "
                "it. It may be a second copy of the data, or have been moved by accident.",
                {
                    excluding(folder, tree.options): f"To leave {folder} out",
                    BY_FOLDERS: f"If all that is in it is of the class {label}",
                },
            )


def _holds_all(node: Node, labels: set[str]) -> bool:
    """Whether it, or a folder below it, has a subfolder for each of these."""
    is_here = labels <= set(map(str.lower, node.folders))
    return is_here or any(_holds_all(inner, labels) for inner in node.folders.values())


def _refuse_two_levels(classes: Classes, tree: Tree) -> None:
    """In `a/cat`, `a/dog`, `b/cat` and `b/dog`, either level may be the classes."""
    labels = sorted({label for label, _ in classes})
    inner = {(label, name) for label, node in classes for name in node.unwrapped().folders}
    holders = Counter(name for _, name in inner)
    shared = sorted(name for name in holders if 2 * holders[name] > len(labels))
    are_classes = len(shared) > 1 and not any(map(_is_a_batch_or_version, shared))
    first = classes[0][1].path
    if are_classes and all(node.is_nested() for _, node in classes):
        problem = f"The folders {listed(shared)} recur in {listed(labels)}."
        readings = {setting("include", f"/{first}"): f"To read only {first}"}
    elif all(_is_an_initial(label, node) for label, node in classes):
        problem, readings = f"{listed(labels)} may only sort them by their initials.", {}
    else:
        return
    readings[setting("label_pattern", _NEAREST_FOLDER)] = "If the inner folders are the classes"
    readings[BY_FOLDERS] = f"If the classes are {listed(labels)}"
    raise AmbiguousError(
        f"In {tree.root}, the classes may be at either of two levels. {problem}", readings
    )


def _is_an_initial(label: str, node: Node) -> bool:
    is_a_letter = len(label) == 1 and label.isalpha() and not node.images
    return is_a_letter and all(re.match(f"(?i){label}[a-z]", name) for name in node.folders)


def _refuse_names_of_structure(classes: Classes, tree: Tree) -> None:
    labels = sorted({label for label, _ in classes})
    as_they_are = {BY_FOLDERS: f"If the classes are {listed(labels)}"}
    are_versions = all(_VERSION.fullmatch(label) and not label.isdecimal() for label in labels)
    if are_versions or all(map(_BATCH.fullmatch, labels)):
        kind = "versions of the data" if are_versions else "batches"
        raise AmbiguousError(
            f"In {tree.root}, the folders {listed(labels)} look like {kind}, not classes, and no "
            "labels file gives others.",
            as_they_are,
        )
    for label, node in classes:
        if (original := _AS_A_COPY.sub("", label)) != label and original in labels:
            raise AmbiguousError(
                f"In {tree.root}, {node.path} is named like a copy of {original}.",
                {excluding(node.path, tree.options): f"To leave {node.path} out"} | as_they_are,
            )
        is_structure = _BY_PRODUCTS.fullmatch(label) or _UNLABELLED.fullmatch(label)
        is_a_stray = _OF_A_PROJECT.fullmatch(label) and _is_tiny(label, classes)
        if (
            is_structure
            or is_a_stray
            or holds_any_images(label)
            or _holds_masks(label, node, classes)
        ):
            readings = {excluding(node.path, tree.options): f"To leave {node.path} out"}
            if len(node.folders) > 1:
                readings = {setting("include", f"/{node.path}"): "If it holds the classes"}
            raise AmbiguousError(
                f"In {tree.root}, {node.path} is named like a part of a data set's layout, not "
                "like a class.",
                readings | as_they_are,
            )


def _is_tiny(label: str, classes: Classes) -> bool:
    sizes = Counter(name for name, node in classes for _ in node.all_images())
    own = sizes.pop(label)
    return 2 * own < median(sizes.values())


def _refuse_a_second_version(classes: Classes, tree: Tree) -> None:
    """Such as `all/` or `depth/`, with a file for most of the images of the other folders."""
    names = [(node, {_stem(name) for name in node.all_images()}) for _, node in classes]
    largest, own = max(names, key=lambda pair: len(pair[1]))
    others = [stems for node, stems in names if node is not largest]
    theirs = set().union(*others)
    # Where the files are only counted, or each class has the same names, these say nothing.
    are_apart = len(others) > 1 and len(theirs) == sum(map(len, others))
    are_apart = are_apart and not all(map(str.isdecimal, own))
    is_in_each = all(len(own & stems) > _NEARLY * len(stems) for stems in others)
    if are_apart and is_in_each and len(own & theirs) > _NEARLY * len(own) > _FEWEST_NAMES:
        raise AmbiguousError(
            f"In {tree.root}, the files of {largest.path} have the names of those in the folders "
            "beside it. They may be copies of them, or be made from them.",
            {
                excluding(largest.path, tree.options): f"To leave {largest.path} out",
                BY_FOLDERS: "If it is a class",
            },
        )


def _stem(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[0]


def _holds_masks(label: str, node: Node, classes: Classes) -> bool:
    """`masks/` with the other classes' file names in it, but not `mask/` beside `no_mask/`."""
    if not is_named_as_masks(label):
        return False
    others = [(name.lower(), other) for name, other in classes if name != label]
    if any(label.lower().removesuffix("s") in name for name, _ in others):
        return False
    if [name for name, _ in others] == ["image"]:
        return True
    photos = {_stem(name) for _, other in others for name in other.all_images()}
    own = [_stem(name) for name in node.all_images()]
    return 2 * sum(stem in photos or stem.rpartition("_")[0] in photos for stem in own) > len(own)


def _is_a_batch_or_version(name: str) -> bool:
    return bool(_BATCH.fullmatch(name) or _VERSION.fullmatch(name))
