"""Decodes a chunk of images to the model's shape, and names each by its content."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import tensorflow as tf

from pixelgate.components.example_gen.sources.item import Item
from pixelgate.components.serving.decode import Decoder
from pixelgate.components.serving.isolate import answer_each, unreadable
from pixelgate.components.serving.model_info import ImageShape
from pixelgate.components.serving.transcode import (
    JPEG_SIGNATURE,
    MAX_MEGAPIXELS,
    UnreadableImageError,
    transcode,
)

_BATCH_BYTES = 32 << 20

Decoded = tuple[int, np.ndarray]
"""An image's id and pixels."""


def decode_items(items: Sequence[Item], shape: ImageShape) -> list[Decoded | UnreadableImageError]:
    results: dict[int, Decoded | UnreadableImageError] = {}
    pending: dict[int, bytes] = {}
    pending_bytes = 0
    for index, item in enumerate(items):
        try:
            pending[index] = transcode(item.read())
            pending_bytes += len(pending[index])
        except UnreadableImageError as error:
            results[index] = error
        if pending_bytes > _BATCH_BYTES or index == len(items) - 1:
            answers = answer_each(partial(_decode_batch, shape), list(pending.values()))
            results.update(zip(pending, answers, strict=True))
            pending, pending_bytes = {}, 0
    return [results[index] for index in range(len(items))]


def _decode_batch(shape: ImageShape, files: Sequence[bytes]) -> list[Decoded]:
    try:
        pixels, fingerprints = _graph(shape)(tf.constant(files))
    except tf.errors.InvalidArgumentError as error:
        raise unreadable(error.message) from None
    # JPEG decoders differ in rounding, so a JPEG goes by its bytes and the rest by their pixels.
    contents = [
        file if file.startswith(JPEG_SIGNATURE) else fingerprint.tobytes()
        for file, fingerprint in zip(files, fingerprints.numpy(), strict=True)
    ]
    return list(zip(map(_image_id, contents), pixels.numpy(), strict=True))


def _image_id(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], "big", signed=True)


@cache
def _graph(shape: ImageShape) -> Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]:
    decoder = Decoder(shape, MAX_MEGAPIXELS)

    return tf.function(decoder.decode, [tf.TensorSpec([None], tf.string)], autograph=False)
