"""Graph code that brings images of more than 8 bits to 8, by the model's pixel range."""

import tensorflow as tf

from pixelgate.components.images.deep import MARK, SHAPE_FIELD
from pixelgate.components.images.graph_limits import checked, last_bytes
from pixelgate.components.images.pixel_range import EIGHT_BITS, OVERSHOOT, SIXTEEN_BITS
from pixelgate.components.images.shape import PixelRange

_CHECKED_SIDE = 64


def is_packed(file: tf.Tensor) -> tf.Tensor:
    return tf.equal(last_bytes(file, len(MARK)), MARK)


def unpack(file: tf.Tensor) -> tf.Tensor:
    """What `deep.pack` was given, as float32."""
    footer = SHAPE_FIELD.size + len(MARK)
    shape = tf.io.decode_raw(last_bytes(file, footer), tf.int32, fixed_length=SHAPE_FIELD.size)
    size = 4 * tf.reduce_prod(shape)
    values = tf.strings.substr(last_bytes(file, size + footer), 0, size)
    return tf.ensure_shape(tf.reshape(tf.io.decode_raw(values, tf.float32), shape), [None] * 3)


def stretched(values: tf.Tensor, scale: PixelRange) -> tf.Tensor:
    """As uint8. NaN becomes black."""
    levels = (tf.cast(values, tf.float32) - scale.black) * (255 / (scale.white - scale.black))
    return tf.cast(tf.round(tf.minimum(tf.where(levels > 0, levels, 0), 255)), tf.uint8)


def on_this_scale(values: tf.Tensor, scale: PixelRange) -> tf.Tensor:
    """`values`, [height, width, channels], unless they are on another scale and would be blank."""
    steps = tf.shape(values)[:2] // _CHECKED_SIDE + 1
    sample = tf.cast(values[:: steps[0], :: steps[1], :3], tf.float32)
    has_data = tf.math.is_finite(sample) & (sample != SIXTEEN_BITS.white)
    sample = tf.where(has_data, sample, float(scale.black))
    is_content = sample > tf.reduce_min(sample)  # The rest may be padding.
    width = scale.white - scale.black
    is_far = is_content & ((sample < scale.black - width) | (sample > scale.white + width))
    misfits = 2 * tf.math.count_nonzero(is_far) > tf.math.count_nonzero(is_content)
    if width >= EIGHT_BITS.white:
        has_fractions = tf.reduce_any(sample != tf.round(sample))
        misfits |= has_fractions & (tf.reduce_max(tf.abs(sample)) <= 1 + OVERSHOOT)
    message = f"its values are on another scale than {scale} (images.pixel_range)"
    return checked(values, ~misfits, message)
