"""Files that hold many images each: arrays, IDX, CIFAR's batches, TFRecords and Parquet."""

from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import cifar, idx, npz, parquet, svhn, tfrecords
from pixelgate.components.example_gen.sources.item import Listing
from pixelgate.components.images.archives import refuse_a_stand_in

_FORMATS = (idx, cifar, npz, svhn, tfrecords)


def may_be_packed(name: str) -> bool:
    return any(kind.recognises(name) for kind in (*_FORMATS, parquet))


def is_packed(name: str, path: Path) -> bool:
    return parquet.holds_images(path) if parquet.recognises(name) else may_be_packed(name)


def read_packed(
    root: Path, files: dict[str, Path], scratch: Path, options: ImageOptions
) -> Listing:
    kinds = {
        kind: found
        for kind in (*_FORMATS, parquet)
        if (found := {name: files[name] for name in sorted(files) if kind.recognises(name)})
    }
    if len(kinds) > 1:
        first, second, *_ = map(min, kinds.values())
        raise InputError(f"{root} holds both {first} and {second}. Give one of them as the data.")
    ((kind, found),) = kinds.items()
    for name, path in found.items():
        refuse_a_stand_in(name, path)
    return kind.read(found, scratch, options)
