"""TFRecords of tf.Example, each with an image file and its label."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.arrays import as_text
from pixelgate.components.example_gen.sources.item import Item, Listing, Pack, Place, split_of_file
from pixelgate.components.images.archives import expansion_guard, reading
from pixelgate.components.images.formats import MAX_FILE_BYTES, TOO_MANY_BYTES

_NAME = re.compile(r"(\.(tfrecords?|tfrec|record)|-\d+-of-\d+)(\.gz)?$", re.IGNORECASE)
_IMAGE_KEYS = ("image/encoded", "image")
_LABEL_KEYS = ("image/class/text", "image/class/label", "image/label", "label", "class", "target")
_GZIP = b"\x1f\x8b\x08"


def recognises(name: str) -> bool:
    return bool(_NAME.search(name))


def read(files: dict[str, Path], scratch: Path, options: ImageOptions) -> Listing:
    listing = Listing("TFRecords")
    with Pack(scratch) as pack:
        for name, path in files.items():
            split = split_of_file(name)
            for index, features in enumerate(_examples(name, path)):
                record = f"{name}[{index}]"
                image = _value(record, features, _IMAGE_KEYS)
                (label,) = as_text([_value(record, features, _LABEL_KEYS)])
                if not isinstance(image, bytes):
                    raise InputError(f"{record} holds a number where its image file belongs.")
                too_large = len(image) > MAX_FILE_BYTES
                place = Place("", problem=TOO_MANY_BYTES) if too_large else pack.add(image)
                listing.items.append(Item(record, label, split, place))
    return listing


def _examples(name: str, path: Path) -> Iterator[Any]:
    import tensorflow as tf  # Late, so that recognising a source stays quick.
    from google.protobuf.message import DecodeError

    from pixelgate.components.artifacts.records import read_records

    with reading(name), path.open("rb") as file:
        compression = "GZIP" if file.read(len(_GZIP)) == _GZIP else ""
    check, total = expansion_guard(path), 0
    try:
        for record in read_records(path, compression):
            total += len(record)
            check(total)
            yield tf.train.Example.FromString(record).features.feature
    except (tf.errors.OpError, DecodeError):
        raise InputError(f"{name} is damaged, cut off, or not TFRecords of tf.Example.") from None


def _value(record: str, features: Any, keys: tuple[str, ...]) -> bytes | int:
    for key in keys:
        if key in features:
            values = features[key].bytes_list.value or features[key].int64_list.value
            if len(values) > 1:
                raise InputError(f"{record} has {len(values)} values for {key}, but needs one.")
            if values and values[0] != b"":
                return values[0]
    raise InputError(
        f"{record} has the features {', '.join(sorted(features))}, "
        f"but needs bytes or an integer in one of {', '.join(keys)}."
    )
