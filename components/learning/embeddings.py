"""DINOv2's embeddings of images. Each is computed once, and kept under a hash of the pixels."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.examples import PIXELS, read_rows
from pixelgate.components.artifacts.store import PACK_SIZE, Entries, ResultStore, content_key
from pixelgate.components.common.progress import advance
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks import dinov2

_FOLDER = "embeddings"
_CPU_BATCH, _GPU_BATCH = 8, 64


class Embedder:
    """`weights` and `resolution` are the keys of those names under `model`."""

    def __init__(
        self,
        shape: ImageShape,
        store_dir: Path,
        resolution: int | None = None,
        weights: str | None = None,
    ) -> None:
        self._shape, self._weights = shape, weights
        self._resolution = resolution or dinov2.usual_resolution(shape)
        self.kind = f"DINOv2 {dinov2.weights_id(weights)} at {self._resolution}, of {shape}"
        self._store = ResultStore(store_dir / _FOLDER, self.kind)
        self._asked_for: set[int] = set()

    def embed(self, batches: Iterable[np.ndarray], images: int) -> np.ndarray:
        """The full readout of each image, as float16. A kill loses at most one pack's work."""
        known = self._store.read()
        batch_size = _GPU_BATCH if tf.config.get_visible_devices("GPU") else _CPU_BATCH
        keys: list[int] = []
        waiting: Entries = {}
        unsaved: Entries = {}
        for image in (image for batch in batches for image in batch):
            key = content_key(image.data)
            keys.append(key)
            if key not in known and key not in unsaved:
                waiting[key] = image
            is_last = len(keys) == images
            if len(waiting) == batch_size or (waiting and is_last):
                embedded = self._network(np.stack(list(waiting.values()))).numpy()
                unsaved.update(zip(waiting, embedded.astype(np.float16), strict=True))
                waiting.clear()
                advance("Embedding", len(keys), images)
            if len(unsaved) >= PACK_SIZE or is_last:
                self._store.add(unsaved)
                known |= unsaved
                unsaved.clear()
        self._asked_for.update(keys)
        width = dinov2.READOUT_WIDTHS[dinov2.FULL_READOUT]
        return np.array([known[key] for key in keys], np.float16).reshape(images, width)

    def forget_other_images(self) -> None:
        """Called once it has embedded all the data, this stops the store from only ever growing."""
        self._store.keep_only(self._asked_for)

    @cached_property
    def _network(self) -> Callable[[np.ndarray], tf.Tensor]:
        inputs = keras.Input(self._shape)
        model = keras.Model(inputs, dinov2.embedding(inputs, self._resolution, dinov2.FULL_READOUT))
        dinov2.load_backbone(model, self._weights)
        return tf.function(
            lambda pixels: model(tf.cast(pixels, tf.float32) / 255),
            input_signature=[tf.TensorSpec([None, *self._shape], tf.uint8)],
            autograph=False,
        )


def pixels_of_rows(examples_dir: Path, rows: np.ndarray) -> Iterable[np.ndarray]:
    """Of these rows of the ImageTable, which are ascending."""
    return (batch[PIXELS] for batch in read_rows(examples_dir, [PIXELS], rows))
