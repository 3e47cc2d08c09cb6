"""A folder for each class, with or without split folders and a wrapping folder above them."""

from collections import defaultdict
from typing import NamedTuple

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES, Item, Listing, split_in
from pixelgate.components.example_gen.sources.tree import Tree

_STRAYS = 3
"""So few images in a folder are hardly meant as a class."""


class Node(NamedTuple):
    """A folder that has images somewhere below it."""

    images: list[str]
    folders: defaultdict[str, "Node"]

    def all_images(self) -> list[str]:
        return self.images + [name for node in self.folders.values() for name in node.all_images()]

    def is_nested(self) -> bool:
        """Whether most of its images are in subfolders."""
        return len(self.all_images()) > 2 * len(self.images)


def read(tree: Tree) -> Listing:
    images = tree.contents.images
    top = _unwrap(_index(list(images)))
    listing = Listing("class folders")
    for split, label, node in _classes(top, tree, listing):
        listing.items += [Item(name, label, split, images[name]) for name in node.all_images()]
    if not listing.items or not top.is_nested():
        raise InputError(
            f"The images in {tree.root} have no classes. Put them in a folder for each class, "
            "or name them in a labels file."
        )
    if unused := len(images) - len(listing.items):
        example = min(images.keys() - {item.name for item in listing.items})
        listing.findings.append(
            f"Not used, for lack of a class folder: {count(unused, 'image')}, such as {example}."
        )
    return listing


def _new_node() -> Node:
    return Node([], defaultdict(_new_node))


def _index(names: list[str]) -> Node:
    by_folder = defaultdict(list)
    for name in names:
        by_folder[name.rpartition("/")[0]].append(name)
    root = _new_node()
    for folder, images in by_folder.items():
        node = root
        for part in filter(None, folder.split("/")):
            node = node.folders[part]
        node.images.extend(images)
    return root


def _unwrap(node: Node, classes: frozenset[str] = frozenset()) -> Node:
    """Passes through folders that only wrap another."""
    while len(node.folders) == 1 and node.is_nested():
        ((name, only),) = node.folders.items()
        if name in classes or not only.is_nested():
            break
        node = only
    return node


def _classes(top: Node, tree: Tree, listing: Listing) -> list[tuple[str | None, str, Node]]:
    """The split, class and folder of each set of images."""
    if splits := _split_folders(top, tree, listing):
        trained = [_unwrap(top.folders[name]) for name in splits if splits[name] == TRAIN]
        classes = frozenset(label for node in trained for label in node.folders)
        return [
            (split, label, node)
            for name, split in splits.items()
            for label, node in _unwrap(top.folders[name], classes).folders.items()
        ]
    below = [
        (SPLIT_NAMES.get(name.lower()), label, subfolder)
        for label, node in top.folders.items()
        for name, subfolder in node.folders.items()
    ]
    if all(split for split, *_ in below) and all(map(Node.is_nested, top.folders.values())):
        return below
    _refuse_a_wrapper_among_strays(top, tree)
    return [(None, label, node) for label, node in top.folders.items()]


def _split_folders(top: Node, tree: Tree, listing: Listing) -> dict[str, str]:
    """Empty if the top folders are classes, of which one may well be called `train`."""
    splits = {name: split for name in top.folders if (split := split_in(name))}
    others = top.folders.keys() - splits.keys()
    train = next((name for name, split in splits.items() if split == TRAIN), None)
    if train is None:
        nested = all(node.is_nested() for node in top.folders.values())
        return splits if nested and not others else {}
    if not top.folders[train].is_nested():
        # With only a split's own name each, the folders cannot be classes either.
        return splits if not others and len(set(splits.values())) > 1 else {}
    if not others or len(set(splits.values())) > 1:
        return splits
    subfolders = _unwrap(top.folders[train]).folders.keys()
    for other in sorted(others):
        beside = top.folders[other].folders.keys()
        if beside & subfolders or len(beside) < 2 <= len(subfolders):
            raise InputError(
                f"In {tree.root}, {train} may be a split or a class, since {other} is beside it. "
                f"If it is a split, rename {other} to test or val, or give {train} alone as the "
                "data. If it is a class, rename it."
            )
    listing.findings.append(
        f"{train} is read as a class, like the folders beside it. "
        "If its subfolders are the classes, give it alone as the data."
    )
    return {}


def _refuse_a_wrapper_among_strays(top: Node, tree: Tree) -> None:
    """A logo in `docs/` must not turn `photos/`, with all the classes in it, into one class."""
    sizes = {name: len(node.all_images()) for name, node in top.folders.items()}
    if len(sizes) < 2:
        return
    largest, second, *_ = sorted(sizes, key=sizes.__getitem__, reverse=True)
    inner = _unwrap(top.folders[largest])
    if (
        sizes[second] <= _STRAYS < sizes[largest] / 5
        and len(inner.folders) > 1
        and inner.is_nested()
    ):
        raise InputError(
            f"In {tree.root}, {largest} may be a class or hold the classes, since {second} beside "
            f"it has only {count(sizes[second], 'image')}. Give {largest} alone as the data, or "
            f"add images to {second}."
        )
