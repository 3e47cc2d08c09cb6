"""EXIF orientation, read and applied with core TensorFlow ops."""

import numpy as np
import tensorflow as tf

UPRIGHT = 1
JPEG_MARKER = b"Exif\0\0"
PNG_MARKER = b"eXIf"

_SEARCHED_BYTES = 1 << 18
_ORIENTATION_TAG = 0x0112
_ENTRY_BYTES = 12


def read_orientation(file: tf.Tensor, marker: bytes) -> tf.Tensor:
    """The orientation, 1 to 8, in the EXIF block after `marker`; 1 if there is no valid one."""
    head = tf.strings.substr([file], 0, _SEARCHED_BYTES)
    parts = tf.raw_ops.StringSplitV2(input=head, sep=marker, maxsplit=1).values
    return tf.cond(tf.size(parts) > 1, lambda: _parse(parts[1]), lambda: UPRIGHT)


def swaps_sides(orientation: tf.Tensor) -> tf.Tensor:
    return orientation >= 5


def turn_upright(image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    image = tf.cond(swaps_sides(orientation), lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
    flip_rows = tf.reduce_any(tf.equal(orientation, [3, 4, 7, 8]))
    flip_columns = tf.reduce_any(tf.equal(orientation, [2, 3, 6, 7]))
    return tf.reverse(image, tf.where([flip_rows, flip_columns])[:, 0])


def _parse(tiff: tf.Tensor) -> tf.Tensor:
    data = tf.io.decode_raw(tf.strings.substr(tiff, 0, 1 << 16) + b"\0", tf.uint8)
    last = tf.size(data, tf.int64) - 1
    little_endian = tf.equal(data[0], ord("I"))

    def numbers(offsets: tf.Tensor, width: int) -> tf.Tensor:
        # Reads past the end get the zero that was appended, so a damaged block cannot fail.
        positions = tf.cast(offsets, tf.int64)[..., None] + tf.range(width, dtype=tf.int64)
        digits = tf.cast(tf.gather(data, tf.minimum(positions, last)), tf.int64)
        weights = 256 ** np.arange(width, dtype=np.int64)
        return tf.reduce_sum(digits * tf.where(little_endian, weights, weights[::-1]), -1)

    directory = numbers(4, 4)
    entries = directory + 2 + _ENTRY_BYTES * tf.range(numbers(directory, 2))
    values = numbers(entries + 8, 2)
    valid = tf.equal(numbers(entries, 2), _ORIENTATION_TAG) & (values <= 8)
    valid &= tf.equal(numbers(2, 2), 42)
    return tf.cast(tf.maximum(tf.reduce_max(tf.where(valid, values, 0)), UPRIGHT), tf.int32)
