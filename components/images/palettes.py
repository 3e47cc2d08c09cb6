"""What TensorFlow misreads: a GIF's transparent colour turns black, and a BMP loses its palette."""

import tensorflow as tf

_EXTENSION, _GRAPHIC_CONTROL = 0x21, 0xF9
_MAX_BLOCKS_BEFORE_FRAME = 10_000
_BMP_PLAIN, _BMP_MASKED = 0, 3
_BMP_USUAL_MASKS = (0xFF0000, 0xFF00, 0xFF)


def gif_on_white(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The file with its first frame's transparent colour made white, and that frame's size."""
    data = tf.cast(tf.io.decode_raw(file, tf.uint8), tf.int32)

    def at(position: tf.Tensor) -> tf.Tensor:
        return tf.gather(data, position)

    def colours(flags: tf.Tensor) -> tf.Tensor:
        return flags // 128 * tf.bitwise.left_shift(2, flags % 8)

    def skip_block(position: tf.Tensor, inside: tf.Tensor, control: tf.Tensor) -> list[tf.Tensor]:
        """An extension is two bytes, then blocks that each begin with their length, until 0."""
        first, second = tf.unstack(at(position + tf.range(2)), 2)
        control = tf.where(~inside & (second == _GRAPHIC_CONTROL), position, control)
        return [position + tf.where(inside, first + 1, 2), ~inside | (first > 0), control]

    global_colours = colours(at(10))
    frame, _, control = tf.while_loop(
        lambda position, inside, _: inside | (at(position) == _EXTENSION),
        skip_block,
        [13 + 3 * global_colours, tf.constant(False), tf.constant(0)],
        maximum_iterations=_MAX_BLOCKS_BEFORE_FRAME,
    )
    flags, index = tf.unstack(at(control + tf.constant([3, 6])), 2)
    own_colours = colours(at(frame + 9))
    palette, length = tf.unstack(
        tf.where(own_colours > 0, [frame + 10, own_colours], [13, global_colours]), 2
    )
    transparent = (control > 0) & (flags % 2 == 1) & (index < length)
    positions = tf.concat([[control + 3], palette + 3 * index + tf.range(3)], 0)
    count = 4 * tf.cast(transparent, tf.int32)
    values = tf.stack([flags - 1, 255, 255, 255])
    patched = tf.tensor_scatter_nd_update(data, positions[:count, None], values[:count])
    as_bytes = tf.gather([bytes([value]) for value in range(256)], patched)
    size = at(frame + tf.constant([5, 7])) + 256 * at(frame + tf.constant([6, 8]))
    return tf.strings.reduce_join(as_bytes), size


def decode_bmp(file: tf.Tensor) -> tf.Tensor:
    """An uncompressed BMP, as RGBA."""
    data = tf.io.decode_raw(file, tf.uint8)
    words = tf.io.decode_raw(tf.strings.substr(file, 10, 60), tf.int32, fixed_length=60)
    start, header, width, height, packed_bits, packing = tf.unstack(words[:6], 6)
    bits = packed_bits // 65536
    masked = (packing == _BMP_MASKED) & (bits == 32)
    masked &= tf.reduce_all(words[11:14] == _BMP_USUAL_MASKS)
    usual = (packing == _BMP_PLAIN) & tf.reduce_any(tf.equal(bits, [1, 4, 8, 24, 32]))
    check = tf.raw_ops.Assert(
        condition=(usual | masked) & (header >= 40) & (width > 0) & (height != 0),
        data=["a compressed or 16-bit BMP; send it as PNG"],
    )
    with tf.control_dependencies([check]):
        count, stride = tf.abs(height), (width * bits + 31) // 32 * 4
        rows = tf.reshape(data[start : start + count * stride], [count, stride])
    rows = tf.reverse(rows, tf.where([height > 0])[:, 0])

    def from_palette() -> tf.Tensor:
        shifts = tf.cast(tf.range(8 - bits, -1, -bits), tf.uint8)
        indices = tf.cast(tf.bitwise.right_shift(rows[..., None], shifts), tf.int32)
        indices = tf.reshape(indices, [count, -1])[:, :width] % tf.bitwise.left_shift(1, bits)
        palette = tf.strings.substr(file, 14 + header, 1024)
        entries = tf.io.decode_raw(palette, tf.uint8, fixed_length=1024)
        return tf.gather(tf.reshape(entries, [256, 4]), indices)

    bgr = tf.cond(
        bits <= 8,
        from_palette,
        lambda: tf.reshape(rows[:, : width * bits // 8], [count, width, -1]),
    )
    has_alpha = masked & (header >= 56) & (words[14] != 0)
    alpha = tf.where(has_alpha, bgr[..., -1], 255)
    return tf.stack([bgr[..., 2], bgr[..., 1], bgr[..., 0], alpha], -1)
