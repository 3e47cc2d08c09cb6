"""Keras-style .npz: x_train and y_train, and optionally the same for validation and test."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pixelgate.components.common.digests import file_digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.arrays import encode_arrays
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES, Item, pack

_SUFFIXES = {"": None} | {f"_{name}": split for name, split in SPLIT_NAMES.items()}


@dataclass
class Npz:
    path: Path

    def fingerprint(self) -> str:
        return file_digest(self.path)

    def items(self, scratch: Path) -> Iterator[Item]:
        try:
            with np.load(self.path) as file:
                arrays = {key.lower(): file[key] for key in file}
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.path} is not a readable .npz file: {error}") from None
        pairs = {suffix: (f"x{suffix}", f"y{suffix}") for suffix in _SUFFIXES}
        found = {suffix: keys for suffix, keys in pairs.items() if arrays.keys() & set(keys)}
        if not found or any(key not in arrays for keys in found.values() for key in keys):
            raise InputError(
                f"{self.path} holds {', '.join(arrays) or 'no arrays'}, "
                "but needs pairs such as x_train and y_train, or x and y."
            )
        for suffix, (x, y) in found.items():
            name = f"{self.path.name}:{x}"
            images = encode_arrays(name, arrays[x], arrays[y], _SUFFIXES[suffix])
            yield from pack(images, scratch / f"{x}.pack")
