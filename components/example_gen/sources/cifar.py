"""CIFAR-10's batches, in the binary version or as Python pickles."""

import io
import pickle
import pickletools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.arrays import (
    MAX_LOADED_BYTES,
    Arrays,
    add_arrays,
    as_text,
)
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.images.archives import reading

_NAME = re.compile(r"(.*/)?(data_batch_\d+|test_batch|batches\.meta)(\.bin|\.txt)?")
_META = "batches.meta"
_TUPLES = pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3
_PLANES = (3, 32, 32)
_RECORD = np.dtype([("label", "u1"), ("pixels", "u1", _PLANES)])


def recognises(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def belong_together(first: str, second: str) -> bool:
    return recognises(first) and second.startswith(_META)


def read(files: dict[str, Path], scratch: Path, options: ImageOptions) -> Listing:
    # With both versions at hand, each batch counts once.
    names = {match[2]: match[0] for match in map(_NAME.fullmatch, sorted(files)) if match}
    meta = names.pop(_META, None)
    classes = _classes(meta, files[meta]) if meta else []
    listing = Listing("CIFAR batches")
    for batch, name in names.items():
        with reading(name):
            if files[name].stat().st_size > MAX_LOADED_BYTES:
                raise InputError(f"{name} is larger than {MAX_LOADED_BYTES // 10**9} GB.")
            data = files[name].read_bytes()
            planes, labels = _binary(data) if name.endswith(".bin") else _pickled(data)
        split = TEST if batch == "test_batch" else TRAIN
        add_arrays(listing, [Arrays(name, planes.view, labels, split, classes)], scratch)
    return listing


def _binary(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    records = np.frombuffer(data, _RECORD)
    return records["pixels"], records["label"]


def _pickled(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    batch = _unpickle(data)
    try:
        labels = batch["labels"]
        if isinstance(labels, list):
            labels = np.array([n if isinstance(n, int) else n.array().item() for n in labels])
        else:
            labels = labels.array()
        return batch["data"].array().reshape(-1, *_PLANES), labels
    except (LookupError, AttributeError, TypeError, OverflowError):
        raise ValueError("no `data` and `labels` of a CIFAR-10 batch") from None


def _classes(name: str, path: Path) -> list[str]:
    with reading(name):
        data = path.read_bytes()
        if name.endswith(".txt"):
            return [line.strip() for line in data.decode("utf-8-sig").splitlines() if line.strip()]
        return _texts(_unpickle(data).get("label_names"))


class _Call:
    """Stands in for each of NumPy's functions and classes, and only notes what it was given."""

    arguments: tuple = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> np.ndarray:
        if self.state:
            _, shape, dtype, fortran, data = self.state
        elif len(self.arguments) == 2:  # A single number.
            (dtype, data), shape, fortran = self.arguments, (), False
        else:  # Protocol 5.
            data, dtype, shape, order = self.arguments
            fortran = order == "F"
        code, byte_order = _texts([dtype.arguments[0], dtype.state[1]])
        if not re.fullmatch("[<>|=][uif][1248]", byte_order + code):
            raise TypeError
        if isinstance(data, _Call):  # Python 3 writes bytes as text, for Python 2 to read.
            data = data.arguments[0].encode("latin-1")
        return np.frombuffer(data, byte_order + code).reshape(shape, order="F" if fortran else "C")


def _making_a_list(load_tuple: Callable) -> Callable:
    def load(unpickler: Any) -> None:
        load_tuple(unpickler)
        unpickler.stack[-1] = list(unpickler.stack[-1])

    return load


class _InertUnpickler(pickle._Unpickler):
    """Builds nothing nested that can be a key: hashing that can take forever, or crash Python.

    It is the unpickler written in Python, since only that one lets an opcode be replaced.
    """

    dispatch: ClassVar = {
        code: _making_a_list(load) if code in _TUPLES else load
        for code, load in pickle._Unpickler.dispatch.items()
        if code not in pickle.FROZENSET
    }

    def find_class(self, module: str, name: str) -> type[_Call]:
        if module.partition(".")[0] not in ("numpy", "_codecs"):
            raise ValueError(f"it asks to run {module}.{name}, which no CIFAR batch does")
        return type(name, (_Call,), {})  # A class of its own, since a pickle can alter it.


def _unpickle(data: bytes) -> dict[str, Any]:
    # The unpickler reserves whatever memory a length asks for; this checks the lengths first.
    for _ in pickletools.genops(data):
        pass
    try:
        loaded = _InertUnpickler(io.BytesIO(data), encoding="bytes").load()
        return dict(zip(_texts(list(loaded)), loaded.values(), strict=True))
    except Exception as error:  # A damaged pickle fails in any way at all.
        raise ValueError(error) from None


def _texts(values: Any) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(each, str | bytes) for each in values):
        raise ValueError("no list of names where one belongs")
    return as_text(values)
