"""A folder for each class, with or without split folders and a wrapping folder above them."""

from collections import Counter

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen.options import FOLDERS
from pixelgate.components.example_gen.sources import structure
from pixelgate.components.example_gen.sources.doubts import BY_FOLDERS, AmbiguousError, excluding
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES, Item, Listing, split_in
from pixelgate.components.example_gen.sources.nodes import Node
from pixelgate.components.example_gen.sources.tree import Tree

LAYOUT = "class folders"

_STRAYS = 3
"""So few images in a folder are hardly meant as a class."""
_MANY_FILES = 10


class NoClassesError(InputError):
    """Nothing in the folders' names tells one image from another."""


def read(tree: Tree) -> Listing:
    images = tree.contents.images
    top = Node.of(images).unwrapped()
    listing = Listing(LAYOUT)
    classes = _classes(top, tree, listing)
    labels = {label for _, label, _ in classes}
    only_structure = len(labels) == 1 and structure.holds_any_images(*labels)
    if not classes or not top.is_nested() or only_structure:
        raise NoClassesError(
            f"The images in {tree.root} have no classes. Put them in a folder for each class, "
            "or name them in a labels file."
        )
    if tree.options.labels != (FOLDERS,):
        structure.refuse_structure([(label, node) for _, label, node in classes], tree)
    for split, label, node in classes:
        listing.items += [Item(name, label, split, images[name]) for name in node.all_images()]
    _note_folders_without_images(top, tree, listing)
    return listing


def _note_folders_without_images(top: Node, tree: Tree, listing: Listing) -> None:
    """A class may be there only as videos or PDFs."""
    below = [
        name.removeprefix(top.path) for name in tree.contents.others if name.startswith(top.path)
    ]
    sizes = Counter(name.partition("/")[0] for name in below if "/" in name)
    for folder in sorted(sizes.keys() - top.folders.keys()):
        if sizes[folder] >= _MANY_FILES:
            first = min(name for name in below if name.startswith(f"{folder}/"))
            listing.findings.append(
                f"{folder} is no class, since none of its files is an image, such as {first}."
            )


def _classes(top: Node, tree: Tree, listing: Listing) -> list[tuple[str | None, str, Node]]:
    """The split, class and folder of each set of images."""
    if splits := _split_folders(top, tree, listing):
        trained = [top.folders[name].unwrapped() for name in splits if splits[name] == TRAIN]
        classes = frozenset(label for node in trained for label in node.folders)
        return [
            (split, label, node)
            for name, split in splits.items()
            for label, node in top.folders[name].unwrapped(classes).folders.items()
            if split == TRAIN or label in classes or not structure.is_unlabelled(label)
            if label != name or len(top.folders[name].folders) > 1  # Unpacked into its namesake.
        ]
    below = [
        (SPLIT_NAMES.get(name.lower()), label, subfolder)
        for label, node in top.folders.items()
        for name, subfolder in node.folders.items()
    ]
    if all(split for split, *_ in below) and all(map(Node.is_nested, top.folders.values())):
        return below
    if tree.options.labels != (FOLDERS,):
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
    if tree.options.labels == (FOLDERS,):
        return {}
    subfolders = top.folders[train].unwrapped().folders.keys()
    for other in sorted(others):
        beside = top.folders[other].folders.keys()
        if beside & subfolders or len(beside) < 2 <= len(subfolders):
            raise AmbiguousError(
                f"In {tree.root}, {train} may be a split or a class, since {other} is beside it. "
                f"If {other} is a split too, rename it to test or val.",
                {
                    excluding(top.folders[other].path, tree.options): f"To leave {other} out",
                    BY_FOLDERS: "If both are classes",
                },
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
    inner = top.folders[largest].unwrapped()
    if (
        sizes[second] <= _STRAYS < sizes[largest] / 5
        and len(inner.folders) > 1
        and inner.is_nested()
    ):
        raise AmbiguousError(
            f"In {tree.root}, {largest} may be a class or hold the classes, since {second} beside "
            f"it has only {count(sizes[second], 'image')}.",
            {
                excluding(top.folders[second].path, tree.options): f"To leave {second} out",
                BY_FOLDERS: "If both are classes",
            },
        )
