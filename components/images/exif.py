"""EXIF orientation, read and applied with core TensorFlow ops."""

import numpy as np
import tensorflow as tf

UPRIGHT = 1
JPEG_MARKER = b"Exif\0\0"

_PNG_MARKER = b"eXIf"
_STARTS = (b"\xff\xd8", b"\x89P")
_SEARCHED_BYTES = 1 << 18
_ORIENTATION_TAG = 0x0112
_ENTRY_BYTES = 12


def read_orientation(file: tf.Tensor) -> tf.Tensor:
    """The orientation, 1 to 8, in a JPEG's or a PNG's EXIF block; 1 if there is no valid one."""
    is_jpeg, is_png = tf.unstack(tf.equal(tf.strings.substr(file, 0, 2), _STARTS), 2)
    head = tf.strings.substr([file], 0, _SEARCHED_BYTES)
    marker = tf.where(is_jpeg, JPEG_MARKER, _PNG_MARKER)
    parts = tf.raw_ops.StringSplitV2(input=head, sep=marker, maxsplit=1).values
    has_block = (is_jpeg | is_png) & (tf.size(parts) > 1)
    return tf.cond(has_block, lambda: _parse(parts[1]), lambda: UPRIGHT)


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
