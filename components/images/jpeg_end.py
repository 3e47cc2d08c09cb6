"""Graph code that reads a JPEG which lacks its end marker, unless it lacks pixels too."""

from collections.abc import Callable

import tensorflow as tf

from pixelgate.components.images.formats import DAMAGED
from pixelgate.components.images.graph_limits import checked, last_bytes

JPEG_END = b"\xff\xd9"

_START_OF_SCAN = b"\xff\xda"
_MOST_MARKERS = 4096
_FILLER = b"\xb6\xdb\x6d" * 20  # Bits that decode to something. Zeros would end the block.


def decode_whole(decode: Callable[[tf.Tensor], tf.Tensor], file: tf.Tensor) -> tf.Tensor:
    """If every pixel is there, it makes no difference what comes before the marker that we add."""

    def with_an_end() -> tf.Tensor:
        image, other = decode(file + JPEG_END), decode(file + _FILLER + JPEG_END)
        return checked(image, tf.reduce_all(image == other), DAMAGED)

    def last_scan_ends() -> tf.Tensor:  # Phones put data of their own after the marker.
        return tf.size(_split(_split(file, _START_OF_SCAN)[-1], JPEG_END)) > 1

    ends = tf.cond(last_bytes(file, 2) == JPEG_END, lambda: tf.constant(True), last_scan_ends)
    return tf.cond(ends, lambda: decode(file), with_an_end)


def _split(text: tf.Tensor, marker: bytes) -> tf.Tensor:
    return tf.raw_ops.StringSplitV2(input=[text], sep=marker, maxsplit=_MOST_MARKERS).values
