"""The Examples artifact: what ExampleGen writes and the later steps read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from pydantic import BaseModel

from pixelgate.components.artifacts.records import read_records
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.splits import SPLITS
from pixelgate.components.images.shape import ImageShape, PixelRange

ID = "image/id"  # int64 hash of the content; copies of an image share it
NAME = "image/name"  # where the user finds the image
LABEL = "image/label"
PIXELS = "image/pixels"  # raw uint8, at the model's size
ENCODED = "image/encoded"  # the file at its original size; in the test split only

SUMMARY_FILE = "summary.json"
_BATCH_BYTES = 4 << 20


class SkippedImage(BaseModel):
    name: str
    reason: str


class DataSummary(BaseModel):
    fingerprint: str
    """Covers content, labels, splits and shape, but not names or order."""
    shape: ImageShape
    pixel_range: PixelRange | None = None
    counts: dict[str, dict[str, int]]
    """Images by split, then by class."""
    test_is_given: bool = False
    """Whether the user chose the test split."""
    source: str = ""
    """Where the data is, as `data` gives it."""
    root: str = ""
    """The folder or archive that the images' names are relative to."""
    layout: str = ""
    """How the source was understood, such as "class folders"."""
    skipped: list[SkippedImage] = []
    findings: list[str] = []
    """What is wrong with the data, a sentence each."""
    flagged: dict[str, list[list[str]]] = {}
    """The images that the findings are about, by kind; copies stand together."""
    changes: list[str] = []
    """What differs from the data of the run before, a sentence each."""

    @property
    def read_at(self) -> str:
        """The shape, and the pixel range if there is one."""
        return str(self.shape) + (f", values {self.pixel_range}" if self.pixel_range else "")

    def size(self, split: str) -> int:
        return sum(self.counts[split].values())

    def write(self, examples_dir: str | Path) -> None:
        Path(examples_dir, SUMMARY_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, examples_dir: str | Path) -> "DataSummary":
        return cls.model_validate_json(Path(examples_dir, SUMMARY_FILE).read_bytes())


def split_dir(examples_dir: str | Path, split: str) -> Path:
    return Path(examples_dir, f"Split-{split}")


def split_files(examples_dir: str | Path, split: str) -> list[str]:
    return sorted(map(str, split_dir(examples_dir, split).iterdir()))


def serialize(keys: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """A tf.Example for each row of values. Refilling one message is quicker than making many."""
    example = tf.train.Example()
    features = [example.features.feature[key] for key in keys]
    slots = [
        feature.int64_list.value if key == ID else feature.bytes_list.value
        for key, feature in zip(keys, features, strict=True)
    ]
    for key, slot in zip(keys, slots, strict=True):
        slot.append(0 if key == ID else b"")
    for row in rows:
        for slot, value in zip(slots, row, strict=True):
            slot[0] = value
        yield example.SerializeToString()


def read_batches(
    files: Sequence[str], keys: Sequence[str], shape: ImageShape
) -> Iterator[dict[str, Any]]:
    """Yields arrays of the named features, a few megabytes of pixels at a time."""
    for serialized in _serialized_batches(files, shape):
        yield _parsed(serialized, keys, shape)


def read_rows(
    examples_dir: Path, keys: Sequence[str], rows: np.ndarray
) -> Iterator[dict[str, Any]]:
    """Like `read_batches`, for these rows of the ImageTable, in ascending order."""
    summary = DataSummary.read(examples_dir)
    wanted = np.zeros(sum(map(summary.size, SPLITS)), bool)
    wanted[rows] = True
    for split in SPLITS:
        of_split, wanted = np.split(wanted, [summary.size(split)])
        if not of_split.any():
            continue
        for serialized in _serialized_batches(split_files(examples_dir, split), summary.shape):
            of_batch, of_split = np.split(of_split, [len(serialized)])
            if of_batch.any():
                yield _parsed(list(compress(serialized, of_batch)), keys, summary.shape)


def _serialized_batches(files: Sequence[str], shape: ImageShape) -> Iterator[list[bytes]]:
    # No batch spans two files, whose size is bounded: ENCODED can be far larger than PIXELS.
    size = int(np.clip(_BATCH_BYTES // shape.size, 1, 1024))
    for file in files:
        yield from _records(file, size)


def _parsed(serialized: list[bytes], keys: Sequence[str], shape: ImageShape) -> dict[str, Any]:
    spec = {key: tf.io.FixedLenFeature([], tf.int64 if key == ID else tf.string) for key in keys}
    batch = tf.io.parse_example(serialized, spec)
    if PIXELS in batch:
        batch[PIXELS] = tf.reshape(tf.io.decode_raw(batch[PIXELS], tf.uint8), [-1, *shape])
    return {key: values.numpy() for key, values in batch.items()}


def _records(file: str, at_once: int) -> Iterator[list[bytes]]:
    records = read_records(file)
    try:
        while batch := list(islice(records, at_once)):
            yield batch
    except tf.errors.DataLossError:
        raise PixelgateError(
            f"{file} is damaged. Delete pipelines/<name>/cache in the workdir, and run again."
        ) from None
