"""Decodes a chunk of images to the model's shape, and names each by its content."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
import tensorflow as tf

from pixelgate.components.common.threads import map_ahead
from pixelgate.components.example_gen.cache import ENTRY, DecodeCache, checksum, file_key
from pixelgate.components.example_gen.sources.item import Place, read_places
from pixelgate.components.images.bad_images import answer_each, unreadable
from pixelgate.components.images.decoder import Decoder, to_rgb
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS, UnreadableImageError, is_lossy
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.images.transcode import (
    open_image,
    pixels_to_decode,
    suits_graph,
    transcode,
)
from pixelgate.components.model.identity import id_of_lossy_file, id_of_pixels

_BATCH_BYTES = 64 << 20
_BATCHES_AT_ONCE = 2

Rows = dict[int, bytes]
"""Files or bare pixels, by row."""
Batch = tuple[tuple[int, ...] | None, Rows]
"""The shape of bare pixels, or None for files; and the rows."""


class DecodedChunk:
    def __init__(
        self,
        places: Sequence[Place],
        shape: ImageShape,
        cache: DecodeCache | None,
        pixel_range: PixelRange | None = None,
    ):
        self._decoder = Decoder(shape, GRAPH_MEGAPIXELS, pixel_range)
        self._shape, self._cache = shape, cache
        self.pixels = np.zeros((len(places), *shape), np.uint8)
        self.ids = [0] * len(places)
        self.keys = [b""] * len(places)
        """A hash of each file as it was read. Bare pixels have none."""
        self.problems: dict[int, str] = {}
        self.reused = 0
        unread = dict(enumerate(places))
        for row, place in enumerate(places):
            if place.key and self._reuse(row, place.key):
                del unread[row]
        # The next batch is read and hashed while these are decoded. Each fills rows of its own.
        for _ in map_ahead(self._decode, self._batches(unread), _BATCHES_AT_ONCE):
            pass

    def blank_rows(self) -> list[int]:
        flat, step = self.pixels.reshape(len(self.ids), -1), self._shape.channels
        rows = np.flatnonzero((flat[:, step:] == flat[:, :-step]).all(1)).tolist()
        return [row for row in rows if row not in self.problems]

    def cache_entries(self) -> np.ndarray:
        """A row that failed gets no key, so that it is tried again."""
        rows = enumerate(zip(self.keys, self.ids, self.pixels, strict=True))
        return np.array(
            [
                (b"" if row in self.problems else key, image_id, checksum(image_id, pixels.data))
                for row, (key, image_id, pixels) in rows
            ],
            ENTRY,
        )

    def _batches(self, places: dict[int, Place]) -> Iterator[Batch]:
        """What is left to decode, in batches that are of one kind and fit in memory."""
        batch: Rows = {}
        stored_shape, size = None, 0
        for (row, place), data in zip(places.items(), read_places(places.values()), strict=True):
            try:
                if isinstance(data, UnreadableImageError):
                    raise data
                if not place.shape and self._reuse(row, file_key(data)):
                    continue
                needed = _bytes_to_decode(place, data)
            except UnreadableImageError as error:
                self.problems[row] = str(error)
                continue
            if batch and (place.shape != stored_shape or size + needed > _BATCH_BYTES):
                yield stored_shape, batch
                batch, size = {}, 0
            batch[row], stored_shape, size = data, place.shape, size + needed
        if batch:
            yield stored_shape, batch

    def _reuse(self, row: int, key: bytes) -> bool:
        self.keys[row] = key
        if found := self._cache and self._cache.get(key):
            self.ids[row] = found[0]
            self.pixels[row] = np.frombuffer(found[1], np.uint8).reshape(self._shape)
            self.reused += 1
        return bool(found)

    def _decode(self, batch: Batch) -> None:
        stored_shape, rows = batch
        if stored_shape:
            self._fit_pixels(rows, stored_shape)
        else:
            self._decode_files(rows)

    def _fit_pixels(self, batch: Rows, stored_shape: tuple[int, ...]) -> None:
        stored = np.frombuffer(b"".join(batch.values()), np.uint8).reshape(-1, *stored_shape)
        with tf.device("CPU"):
            # NumPy repeats a channel five times as fast.
            rgb = np.concatenate([stored] * 3, -1) if stored_shape[-1] == 1 else to_rgb(stored)
            fingerprints = tf.fingerprint(rgb).numpy()
            if stored_shape != self._shape:
                stored = self._decoder.from_pixels(tf.constant(stored))
        self.pixels[list(batch)] = stored
        for row, fingerprint in zip(batch, fingerprints.view("V8").ravel().tolist(), strict=True):
            self.ids[row] = id_of_pixels(fingerprint)

    def _decode_files(self, batch: Rows) -> None:
        foreign = [row for row, data in batch.items() if not suits_graph(data)]
        with ThreadPoolExecutor() as pool:
            futures = {row: pool.submit(transcode, batch[row]) for row in foreign}
        files = dict(batch)
        for row, future in futures.items():
            try:
                files[row] = future.result()
            except UnreadableImageError as error:
                self.problems[row] = str(error)
                del files[row]
        answers = answer_each(partial(_decode_batch, self._decoder), list(files.values()))
        for row, answer in zip(files, answers, strict=True):
            if isinstance(answer, UnreadableImageError):
                self.problems[row] = _reason(files[row], answer)
                continue
            self.pixels[row], fingerprint = answer
            if is_lossy(batch[row]):
                self.ids[row] = id_of_lossy_file(self.keys[row])
            else:
                self.ids[row] = id_of_pixels(fingerprint)


def _bytes_to_decode(place: Place, data: bytes) -> int:
    if place.shape:
        return 16 * len(data)  # A grey byte becomes three floats, beside its copies.
    copies_of_file, bytes_per_pixel = 4, 4
    return copies_of_file * len(data) + bytes_per_pixel * pixels_to_decode(data)


def _decode_batch(decoder: Decoder, files: Sequence[bytes]) -> list[tuple[np.ndarray, bytes]]:
    """Takes the route that the exported model would, and traces only the routes that it takes."""
    try:
        with tf.device("CPU"):
            tensor = tf.constant(files)
            route = decoder.decode_plain if decoder.all_plain(tensor) else decoder.decode_any
            pixels, fingerprints = _graph(decoder, route.__name__)(tensor)
    except tf.errors.InvalidArgumentError as error:
        raise unreadable(error.message) from None
    except UnicodeDecodeError:  # An op's complaint quoted the file's bytes.
        raise unreadable("") from None
    return list(zip(pixels.numpy(), fingerprints.numpy().view("V8").ravel().tolist(), strict=True))


def _reason(file: bytes, error: UnreadableImageError) -> str:
    """The graph knows only its own limit, and nothing of the one that ingest states."""
    try:
        open_image(file)
    except UnreadableImageError as clearer:
        return str(clearer if "megapixels" in str(clearer) else error)
    return str(error)


@cache
def _graph(decoder: Decoder, route: str) -> Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]:
    return tf.function(getattr(decoder, route), [tf.TensorSpec([None], tf.string)], autograph=False)
