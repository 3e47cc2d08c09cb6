"""Tells folders that only organise a data set from those that are its classes."""

import re
from pathlib import Path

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
_UNLABELLED = re.compile(r"(?i)un(labell?ed|sorted)|test|testing|val|validation")
_BY_PRODUCTS = re.compile(
    r"(?i)annotations?|trimaps|segmentations?\w*|ground[ _-]?truth|thumbnails"
)
_BATCH = re.compile(
    r"(?i)(.*[ _-])?(part|batch|fold|shard|chunk|images|set|split|session|upload|week|day"
    r"|cam|camera|site|run|plate|lot|patient|subject)"
    r"[ _-]?\d+|(19|20)\d\d[ _.-]\d\d([ _.-]\d\d)?|\d{3}(apple|canon|nikon|media|gopro|msdcf)"
)
_VERSION = re.compile(
    r"(?i)(.*[ _-])?(raw|original|augmented|(pre)?processed|resized|cropped|segmented|gr[ae]yscale"
    r"|backup|copy|v\d+)([ _-](data(set)?|images?))?|(19|20)\d\d"
)
_NEAREST_FOLDER = r"([^/]+)/[^/]+$"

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


def _refuse_a_class_within_a_class(classes: Classes, tree: Tree) -> None:
    """As when a download holds a copy of itself, or a folder was dropped on another."""
    labels = {label for label, _ in classes}
    for label, node in classes:
        inner = node.unwrapped().folders
        again = sorted(inner.keys() & labels - {label})
        is_a_copy = len(again) == len(labels) - 1 > 1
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


def _refuse_two_levels(classes: Classes, tree: Tree) -> None:
    """In `a/cat`, `a/dog`, `b/cat` and `b/dog`, either level may be the classes."""
    labels = sorted({label for label, _ in classes})
    levels = [node.unwrapped().folders.keys() for _, node in classes]
    shared = sorted(set(levels[0]).intersection(*levels))
    are_classes = len(shared) > 1 and not any(map(_is_a_batch_or_version, shared))
    first = classes[0][1].path
    if are_classes and all(node.is_nested() for _, node in classes):
        problem = f"Each of {listed(labels)} holds the folders {listed(shared)}."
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
    if all(map(_BATCH.fullmatch, labels)):
        raise AmbiguousError(
            f"In {tree.root}, the folders {listed(labels)} look like batches, not classes, and no "
            "labels file gives others.",
            as_they_are,
        )
    for label, node in classes:
        is_structure = _BY_PRODUCTS.fullmatch(label) or _UNLABELLED.fullmatch(label)
        if is_structure or holds_any_images(label) or _holds_masks(label, node, classes):
            readings = {excluding(node.path, tree.options): f"To leave {node.path} out"}
            if len(node.folders) > 1:
                readings = {setting("include", f"/{node.path}"): "If it holds the classes"}
            raise AmbiguousError(
                f"In {tree.root}, {node.path} is named like a part of a data set's layout, not "
                "like a class.",
                readings | as_they_are,
            )


def _holds_masks(label: str, node: Node, classes: Classes) -> bool:
    """`masks/` with the other classes' file names in it, but not `mask/` beside `no_mask/`."""
    if not is_named_as_masks(label):
        return False
    others = [(name.lower(), other) for name, other in classes if name != label]
    if any(label.lower().removesuffix("s") in name for name, _ in others):
        return False
    photos = {Path(name).stem for _, other in others for name in other.all_images()}
    own = [Path(name).stem for name in node.all_images()]
    return 2 * sum(stem in photos or stem.rpartition("_")[0] in photos for stem in own) > len(own)


def _is_a_batch_or_version(name: str) -> bool:
    return bool(_BATCH.fullmatch(name) or _VERSION.fullmatch(name))
