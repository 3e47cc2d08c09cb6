"""DINOv2's embeddings of images. Each is computed once, and kept under a hash of the pixels."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.examples import PIXELS, DataSummary, read_rows
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.artifacts.store import PACK_SIZE, ResultStore, keep_only
from pixelgate.components.common.arrays import firsts
from pixelgate.components.common.progress import advance
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.distribute.devices import cpu_has_bfloat16
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.precision import computing_in

_FOLDER = "embeddings"
_CPU_BATCH, _GPU_BATCH = 8, 64


class Pixels(NamedTuple):
    """Images whose pixels are read only if they are needed."""

    shape: ImageShape
    hashes: np.ndarray
    read: Callable[[np.ndarray], Iterable[np.ndarray]]
    """Yields batches of the images at these positions, which are ascending."""

    @classmethod
    def of_rows(cls, examples_dir: Path, rows: np.ndarray) -> "Pixels":
        """Of these rows of the ImageTable, which are ascending."""

        def read(positions: np.ndarray) -> Iterator[np.ndarray]:
            return (batch[PIXELS] for batch in read_rows(examples_dir, [PIXELS], rows[positions]))

        hashes = Looks.read(examples_dir).pixel_hashes[rows]
        return cls(DataSummary.read(examples_dir).shape, hashes, read)


class Embedder:
    """`weights` and `resolution` are the keys of those names under `model`."""

    def __init__(
        self,
        shape: ImageShape,
        store_dir: Path,
        resolution: int | None = None,
        weights: str | None = None,
    ) -> None:
        resolution = resolution or dinov2.usual_resolution(shape)
        self._backbone = _Backbone(shape, resolution, weights, dinov2.weights_id(weights))
        self.kind = f"DINOv2 {self._backbone.weights_id} at {resolution}, of {shape}"
        self._store = ResultStore(store_dir / _FOLDER, self.kind)

    def embed(self, pixels: Pixels) -> np.ndarray:
        """The full readout of each image, as float16. A kill loses at most one pack's work."""
        known = self._store.read()
        distinct = firsts(pixels.hashes)
        missing = distinct[~np.isin(pixels.hashes[distinct], np.array(list(known), np.int64))]
        embedded = zip(pixels.hashes[missing].tolist(), self._compute(pixels, missing), strict=True)
        while pack := dict(islice(embedded, PACK_SIZE)):
            self._store.add(pack)
            known |= pack
        rows = [known[key] for key in pixels.hashes.tolist()]
        return np.array(rows, np.float16).reshape(-1, dinov2.READOUT_WIDTHS[dinov2.FULL_READOUT])

    def _compute(self, pixels: Pixels, positions: np.ndarray) -> Iterator[np.ndarray]:
        size = _GPU_BATCH if tf.config.get_visible_devices("GPU") else _CPU_BATCH
        images, done = chain.from_iterable(pixels.read(positions)), 0
        while batch := list(islice(images, size)):
            yield from _compiled(self._backbone)(np.stack(batch)).numpy().astype(np.float16)
            done += len(batch)
            advance("Embedding", done, len(positions))


def forget_lost_images(examples_dir: Path, store_dir: Path) -> None:
    """Stops the store from only ever growing."""
    keep_only(store_dir / _FOLDER, set(Looks.read(examples_dir).pixel_hashes.tolist()))


class _Backbone(NamedTuple):
    shape: ImageShape
    resolution: int
    weights: str | None
    weights_id: str


@lru_cache(maxsize=1)  # Several steps of a run embed a few images each.
def _compiled(backbone: _Backbone) -> Callable[[np.ndarray], tf.Tensor]:
    # This moves a feature by 3% of its spread over images, and no answer that is not a toss-up.
    is_quicker = cpu_has_bfloat16() and not tf.config.get_visible_devices("GPU")
    inputs = keras.Input(backbone.shape)
    with computing_in("bfloat16" if is_quicker else "float32"):
        outputs = dinov2.embedding(inputs, backbone.resolution, dinov2.FULL_READOUT)
    model = keras.Model(inputs, outputs)
    dinov2.load_backbone(model, backbone.weights)
    return tf.function(
        lambda pixels: model(tf.cast(pixels, tf.float32) / 255),
        input_signature=[tf.TensorSpec([None, *backbone.shape], tf.uint8)],
        autograph=False,
    )
