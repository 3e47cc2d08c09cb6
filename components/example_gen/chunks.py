"""The units of work, and the two passes over each: decode its images, then write them."""

import itertools
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.examples import (
    ENCODED,
    ID,
    LABEL,
    NAME,
    PIXELS,
    serialize,
    split_dir,
)
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.progress import advance
from pixelgate.components.common.splits import SPLITS, TEST
from pixelgate.components.example_gen.cache import DecodeCache, file_key
from pixelgate.components.example_gen.decoding import DecodedChunk
from pixelgate.components.example_gen.sources.item import Place, read_places
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.images.transcode import transcode

_CHUNK_BYTES = 16 << 20
_CHUNK_IMAGES = 4096
_SHARD_BYTES = 64 << 20


class Outcome(NamedTuple):
    """What decoding a chunk came to. Rows count from the chunk's start."""

    ids: list[int]
    problems: dict[int, str]
    blank: list[int]
    looks: Looks
    reused: int
    pack: str | None


class Chunk(NamedTuple):
    """Its bulk is in files, since Beam copies each element into its job graph."""

    folder: Path
    shape: ImageShape
    pixel_range: PixelRange | None
    start: int
    stop: int
    total: int

    def path(self, key: str) -> Path:
        return self.folder / f"{self.start}.{key}"

    def save(self, key: str, value: object) -> None:
        self.path(key).write_bytes(pickle.dumps(value))

    def load(self, key: str) -> Any:
        return pickle.loads(self.path(key).read_bytes())


def make_chunks(
    places: Sequence[Place], shape: ImageShape, pixel_range: PixelRange | None, folder: Path
) -> list[Chunk]:
    size, total = int(np.clip(_CHUNK_BYTES // shape.size, 1, _CHUNK_IMAGES)), len(places)
    chunks = [
        Chunk(folder, shape, pixel_range, at, min(at + size, total), total)
        for at in range(0, total, size)
    ]
    for chunk in chunks:
        chunk.save("places", list(map(tuple, places[chunk.start : chunk.stop])))
    return chunks


def decode_chunk(chunk: Chunk, cache: DecodeCache | None, keep_pixels: bool) -> None:
    places = list(map(Place._make, chunk.load("places")))
    decoded = DecodedChunk(places, chunk.shape, cache, chunk.pixel_range)
    pack = None
    if keep_pixels:
        chunk.path("pixels").write_bytes(decoded.pixels.data)
        chunk.save("keys", decoded.keys)
        if cache and any(decoded.keys):
            pack = cache.add(decoded.cache_entries(), chunk.path("pixels"), chunk.stop)
    blank, looks = decoded.blank_rows(), Looks.of(decoded.pixels)
    outcome = Outcome(decoded.ids, decoded.problems, blank, looks, decoded.reused, pack)
    chunk.save("outcome", outcome)
    advance("Reading images", chunk.stop, chunk.total)


def write_chunk(chunk: Chunk, examples_dir: Path) -> None:
    """Needs, saved under the name of each split, the row, id, name and label of its images."""
    pixels, size = chunk.path("pixels").read_bytes(), chunk.shape.size
    for split in SPLITS:
        rows = chunk.load(split)
        keys = [ID, NAME, LABEL, PIXELS]
        values: Iterator[tuple] = (
            (image_id, name, label, pixels[row * size : (row + 1) * size])
            for row, image_id, name, label in rows
        )
        if split == TEST and rows:
            keys.append(ENCODED)
            originals = _originals(chunk, [row for row, *_ in rows], pixels)
            values = ((*row, file) for row, file in zip(values, originals, strict=True))
        if rows or chunk.start == 0:
            _write_shards(split_dir(examples_dir, split), chunk.start, serialize(keys, values))


def _originals(chunk: Chunk, rows: list[int], pixels: bytes) -> Iterator[bytes]:
    """Each image at its full size, as the exported model will be given it."""
    places, keys = chunk.load("places"), chunk.load("keys")
    decoded = np.frombuffer(pixels, np.uint8).reshape(-1, *chunk.shape)
    if all(places[row][2] == chunk.shape for row in rows):
        yield from _png(decoded[rows])
        return
    chosen = [Place._make(places[row]) for row in rows]
    for row, place, data in zip(rows, chosen, read_places(chosen), strict=True):
        if isinstance(data, UnreadableImageError) or (keys[row] and file_key(data) != keys[row]):
            yield _png(decoded[row])  # The file has changed since it was decoded.
        elif place.shape:
            yield _png(np.frombuffer(data, np.uint8).reshape(place.shape))
        else:
            yield transcode(data)


def _png(pixels: np.ndarray) -> Any:
    with tf.device("CPU"):
        return tf.io.encode_png(pixels, compression=0).numpy()


def _write_shards(folder: Path, start: int, records: Iterator[bytes]) -> None:
    folder.mkdir(exist_ok=True)
    for shard in itertools.count():
        size = 0
        with tf.io.TFRecordWriter(str(folder / f"data-{start:09d}-{shard:04d}.tfrecord")) as writer:
            for record in records:
                writer.write(record)
                if (size := size + len(record)) > _SHARD_BYTES:
                    break
            else:
                return
