"""The two passes over the images, both on Beam: decode them, then write them to their splits."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import apache_beam as beam
import numpy as np
import tensorflow as tf

from pixelgate.components.common import examples
from pixelgate.components.common.digests import digest
from pixelgate.components.common.examples import SPLITS, TEST, DataSummary, SkippedImage
from pixelgate.components.common.progress import advance
from pixelgate.components.example_gen import checks
from pixelgate.components.example_gen.decoding import decode_items
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.shape import choose_shape
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.example_gen.sources.item import Item
from pixelgate.components.example_gen.splits import Member, assign_splits
from pixelgate.components.serving.model_info import ImageShape
from pixelgate.components.serving.transcode import UnreadableImageError, transcode

_CHUNK_BYTES = 16 << 20
_CHUNK_IMAGES = 4096


class Chunk(NamedTuple):
    """A unit of work. Its bulk is in files, since Beam copies each element into its job graph."""

    folder: Path
    start: int
    stop: int

    def save(self, key: str, value: object) -> None:
        (self.folder / f"{self.start}.{key}").write_bytes(pickle.dumps(value))

    def load(self, key: str) -> list:
        return pickle.loads((self.folder / f"{self.start}.{key}").read_bytes())


def ingest(
    data: str,
    options: ImageOptions,
    *,
    examples_dir: Path,
    scratch: Path,
    new_pipeline: Callable[[], beam.Pipeline],
) -> DataSummary:
    items = list(open_source(data).items(scratch))
    checks.require_classes(data, items)
    shape = choose_shape(items, options)
    chunks = _chunks(items, shape, scratch)
    with new_pipeline() as pipeline:
        _ = pipeline | beam.Create(chunks) | "Decode" >> beam.Map(_decode, shape, len(items))

    outcomes = list(zip(items, (o for chunk in chunks for o in chunk.load("ids")), strict=True))
    skipped = [SkippedImage(name=item.name, reason=o) for item, o in outcomes if isinstance(o, str)]
    members = [Member(o, item.label, item.split) for item, o in outcomes if isinstance(o, int)]
    checks.require_readable(data, items, members, skipped, options)
    splits = assign_splits(members, options)
    placed = sorted((split, m.label, m.key) for m, split in zip(members, splits, strict=True))
    counts: dict[str, dict[str, int]] = {split: {} for split in SPLITS}
    for (split, label), number in Counter(place[:2] for place in placed).items():
        counts[split][label] = number
    checks.require_splits(data, counts)

    remaining = iter(splits)
    for chunk in chunks:
        chunk.save("splits", [isinstance(o, int) and next(remaining) for o in chunk.load("ids")])
    with new_pipeline() as pipeline:
        _ = pipeline | beam.Create(chunks) | "Write" >> beam.Map(_write, examples_dir)
    return DataSummary(
        fingerprint=digest(shape, placed), shape=shape, counts=counts, skipped=skipped
    )


def _chunks(items: Sequence[Item], shape: ImageShape, folder: Path) -> list[Chunk]:
    size = int(np.clip(_CHUNK_BYTES // shape.size, 1, _CHUNK_IMAGES))
    starts = range(0, len(items), size)
    chunks = [Chunk(folder, start, min(start + size, len(items))) for start in starts]
    for chunk in chunks:
        chunk.save("items", items[chunk.start : chunk.stop])
    return chunks


def _decode(chunk: Chunk, shape: ImageShape, total: int) -> None:
    """Saves each image's pixels and id or, in place of the id, why it cannot be read."""
    results = decode_items(chunk.load("items"), shape)
    rows = [
        (str(result), b"")
        if isinstance(result, UnreadableImageError)
        else (result[0], result[1].tobytes())
        for result in results
    ]
    chunk.save("ids", [row[0] for row in rows])
    chunk.save("pixels", [row[1] for row in rows])
    advance("Reading images", chunk.stop, total)


def _write(chunk: Chunk, examples_dir: Path) -> None:
    with ExitStack() as stack:
        writers = {}
        for split in SPLITS:
            path = examples.split_dir(examples_dir, split) / f"data-{chunk.start:09d}.tfrecord"
            path.parent.mkdir(exist_ok=True)
            writers[split] = stack.enter_context(tf.io.TFRecordWriter(str(path)))
        columns = map(chunk.load, ["items", "ids", "pixels", "splits"])
        for item, image_id, pixels, split in zip(*columns, strict=True):
            if not split:
                continue
            features = {
                examples.NAME: item.name.encode(errors="replace"),
                examples.LABEL: item.label.encode(),
                examples.PIXELS: pixels,
            }
            if split == TEST:
                features[examples.ENCODED] = transcode(item.read())
            writers[split].write(examples.serialize(image_id, features))
