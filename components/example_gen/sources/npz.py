"""NumPy's files: pairs of arrays such as x_train and y_train, in .npz files or as .npy files."""

import re
import shutil
import tokenize
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.arrays import Arrays, add_arrays, as_text
from pixelgate.components.example_gen.sources.item import (
    SPLIT_NAMES,
    Listing,
    scratch_file,
    split_of_file,
)
from pixelgate.components.images.archives import expansion_guard, reading

_IMAGES = {"x", "images", "image", "imgs", "data", "arr0"}
_LABELS = {"y", "labels", "label", "targets", "target", "arr1"}
_CLASSES = {"classes", "classnames", "labelnames", "targetnames"}
_SPLIT_WORD = re.compile("|".join(sorted(SPLIT_NAMES, key=len, reverse=True)))


def recognises(name: str) -> bool:
    return name.lower().endswith((".npz", ".npy"))


def read(files: dict[str, Path], scratch: Path, options: ImageOptions) -> Listing:
    listing = Listing("NumPy arrays")
    loose = {name[:-4]: path for name, path in files.items() if name.lower().endswith(".npy")}
    sets = [("", loose)] if loose else []
    sets += [
        (f"{name}:", _unpack(name, path, scratch))
        for name, path in files.items()
        if name.lower().endswith(".npz")
    ]
    parts = [arrays for prefix, paths in sets for arrays in _pairs(prefix, paths)]
    add_arrays(listing, parts, scratch, options.pixel_range)
    return listing


def _unpack(name: str, path: Path, scratch: Path) -> dict[str, Path]:
    """As files, the arrays can be mapped, where NumPy would load them whole."""
    paths = {}
    with reading(name), zipfile.ZipFile(path) as archive:
        expansion_guard(path)(sum(info.file_size for info in archive.infolist()))
        for info in archive.infolist():
            target = paths[info.filename.removesuffix(".npy")] = scratch_file(scratch)
            with archive.open(info) as packed, target.open("wb") as file:
                shutil.copyfileobj(packed, file, 1 << 20)
    return paths


def _pairs(prefix: str, paths: dict[str, Path]) -> Iterator[Arrays]:
    images, labels, classes = {}, {}, []
    for key in paths:
        folder, _, name = key.lower().rpartition("/")
        match = _SPLIT_WORD.search(name)
        role = re.sub(r"[\W_]", "", _SPLIT_WORD.sub("", name))
        pair = folder, match[0] if match else ""
        if role in _CLASSES:
            classes = as_text(_load(prefix + key, paths[key]))
        elif role in _IMAGES:
            images[pair] = key
        elif role in _LABELS:
            labels[pair] = key
    if not images or images.keys() != labels.keys():
        raise InputError(
            f"{prefix[:-1] or 'The data'} holds {', '.join(paths) or 'no arrays'}, "
            "but needs pairs such as x_train and y_train, or images and labels."
        )
    for (folder, word), x in images.items():
        y = labels[folder, word]
        split = SPLIT_NAMES.get(word) or split_of_file(prefix or x)
        load = partial(_load, prefix + x, paths[x])
        yield Arrays(prefix + x, load, _load(prefix + y, paths[y]), split, classes)


def _load(name: str, path: Path) -> np.ndarray:
    with reading(name):
        try:
            return np.asarray(np.lib.format.open_memmap(path, "r"))
        except (ValueError, tokenize.TokenError, SyntaxError) as error:
            if "Python objects" not in str(error):
                raise ValueError(error) from None
    raise InputError(
        f"{name} holds Python objects, and loading those can run code. "
        "Save it with .astype(str), or as numbers."
    )
