"""A small file beside each image that holds its label, as in WebDataset, as one sheet."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.tables import exports, json_shapes
from pixelgate.components.example_gen.sources.tables.reading import read_text
from pixelgate.components.example_gen.sources.tables.sheet import (
    IMPLIED_IMAGE,
    IMPLIED_LABEL,
    Entry,
    Sheet,
    sheet_of,
)
from pixelgate.components.example_gen.sources.tree import Tree

SUFFIXES = (".cls", ".json", ".xml", ".txt")
_YOLO_BOX = re.compile(r"(?m)^(\d+)(?: [\d.e-]+){4,}\s*$")
_FEWEST = 4
"""Fewer may have an image's name by chance, as train.txt has that of train.png."""


def find_sidecars(tree: Tree) -> dict[str, dict[str, str]]:
    """By a pattern such as `*.cls`: each such file, and what finds its image."""
    names = [name for name in tree.contents.data_files if name.lower().endswith(SUFFIXES)]
    if len(names) < _FEWEST:
        return {}
    images = [*tree.contents.images, *tree.contents.passed_over]
    paths = {*images, *(posixpath.splitext(name)[0] for name in images)}
    files = set(map(posixpath.basename, paths))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(names):
        stem, suffix = posixpath.splitext(name)
        if stem in paths or posixpath.basename(stem) in files:
            found[f"*{suffix}"][name] = stem if stem in paths else posixpath.basename(stem)
    return {pattern: group for pattern, group in found.items() if len(group) >= _FEWEST}


def read_sidecars(tree: Tree, group: dict[str, str]) -> Sheet:
    return sheet_of(enumerate(_entries(tree, group), 1), "file")


def _entries(tree: Tree, group: dict[str, str]) -> Iterator[Entry]:
    for name, image in group.items():
        try:
            yield _entry(name, tree.contents.data_files[name]) | {IMPLIED_IMAGE: image}
        except (OSError, ValueError, SyntaxError, RecursionError) as error:
            raise InputError(f"Cannot read {tree.root}/{name}: {error}.") from None


def _entry(name: str, path: Path) -> Entry:
    suffix = Path(name).suffix.lower()
    if suffix == ".xml":
        return {"object": exports.pascal_voc_labels(path)}
    text = read_text(name, path)
    if boxes := _YOLO_BOX.findall(text):
        return {"object": boxes}
    value = json_shapes.parse(text) if suffix == ".json" else text
    if isinstance(value, dict):
        return {key: inner for key, inner in value.items() if key != "imageData"}  # LabelMe's copy.
    return {"label" if suffix == ".cls" else IMPLIED_LABEL: value}
