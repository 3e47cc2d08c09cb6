"""Graph code that keeps a small request from taking a lot of memory."""

from collections.abc import Callable

import tensorflow as tf

MAX_WIDTH = 65_535

_STRIP_PIXELS = 1 << 21
# The frame headers of progressive JPEGs in grey, in colour and in CMYK.
_PROGRESSIVE_FRAMES = (b"\xff\xc2\0\x0b\x08", b"\xff\xc2\0\x11\x08", b"\xff\xc2\0\x14\x08")


def in_slices(
    function: Callable[[tf.Tensor], tf.Tensor],
    rows: tf.Tensor,
    size: tf.Tensor | int,
    result: tf.TensorSpec,
) -> tf.Tensor:
    """`function(rows)`, worked out `size` rows at a time."""

    def step(index: tf.Tensor, done: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
        return index + 1, done.write(index, function(rows[index * size : (index + 1) * size]))

    slices = (tf.shape(rows)[0] + size - 1) // size
    empty = tf.TensorArray(result.dtype, slices, infer_shape=False, element_shape=result.shape)
    _, done = tf.while_loop(lambda i, _: i < slices, step, (0, empty), parallel_iterations=1)
    return done.concat()


def in_strips(to_rgb: Callable[[tf.Tensor], tf.Tensor], image: tf.Tensor) -> tf.Tensor:
    rows = _STRIP_PIXELS // tf.shape(image)[1] + 1
    return in_slices(to_rgb, image, rows, tf.TensorSpec([None, None, 3], tf.uint8))


def not_too_wide(source: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Resizing holds the new height by the old width, in floats: gigabytes for one long row."""
    return checked(source, width <= MAX_WIDTH, f"wider than {MAX_WIDTH:,} pixels")


def checked(value: tf.Tensor, condition: tf.Tensor, reason: str | tf.Tensor) -> tf.Tensor:
    """`value`, available only once the condition has held. If not, the image is refused."""
    with tf.control_dependencies([tf.raw_ops.Assert(condition=condition, data=[reason])]):
        return tf.identity(value)


def last_bytes(files: tf.Tensor, length: tf.Tensor | int) -> tf.Tensor:
    sizes = tf.strings.length(files)
    return tf.strings.substr(files, tf.maximum(sizes - length, 0), sizes)


def png_may_be_transparent(file: tf.Tensor) -> tf.Tensor:
    """If not, it can be decoded straight to RGB, in a third of the memory."""
    has_alpha = tf.reduce_any(tf.equal(tf.strings.substr(file, 25, 1), [b"\4", b"\6"]))
    return has_alpha | _contains(file, b"tRNS")


def jpeg_counted_size(
    file: tf.Tensor, size: tf.Tensor, scaled: tf.Tensor, max_megapixels: float
) -> tf.Tensor:
    """Half of each side if it is scaled while decoding, but a progressive file is held whole."""

    def progressive() -> tf.Tensor:
        return tf.reduce_any([_contains(file, frame) for frame in _PROGRESSIVE_FRAMES])

    matters = scaled & (tf.reduce_prod(tf.cast(size, tf.float32)) > max_megapixels * 1e6)
    return tf.cond(matters, lambda: tf.where(progressive(), size, size // 2), lambda: size)


def _contains(file: tf.Tensor, marker: bytes) -> tf.Tensor:
    return tf.size(tf.raw_ops.StringSplitV2(input=[file], sep=marker, maxsplit=1).values) > 1
