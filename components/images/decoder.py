"""The one decoder from file bytes to a model's pixels. Ingest and the exported model share it."""

import struct
from dataclasses import dataclass
from functools import partial

import numpy as np
import tensorflow as tf

from pixelgate.components.images import deep_graph, exif, graph_limits, jpeg_end, palettes
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS
from pixelgate.components.images.shape import ImageShape, PixelRange

_JPEG_RATIOS = (1, 2, 4, 8)
_LUMA = (0.299, 0.587, 0.114)
_SIGNATURES = (b"\xff\xd8", b"\x89P", b"GI", b"BM")
_PLAIN_ENDS = (jpeg_end.JPEG_END, b"\x60\x82")
_ANY = -1
_UNKNOWN_FORMAT = "not a JPEG, PNG, GIF or BMP image"
_UNKNOWN_SCALE = "its values have no usual scale, and the model has no images.pixel_range"

_decode_jpeg_or_png = partial(tf.io.decode_jpeg, channels=3, dct_method="INTEGER_ACCURATE")


@dataclass(frozen=True)
class Decoder:
    shape: ImageShape
    max_megapixels: float
    pixel_range: PixelRange | None = None
    """Without one, a 16-bit image goes by its top byte."""

    def decode(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Image files, string [N], to uint8 [N, *shape], and a hash of each one's stored pixels."""
        with tf.device("CPU"):
            plain, general = partial(self.decode_plain, files), partial(self.decode_any, files)
            return tf.cond(self.all_plain(files), plain, general)

    def all_plain(self, files: tf.Tensor) -> tf.Tensor:
        """Whether every file is an opaque PNG or JPEG of the model's size, without metadata.

        Choosing a route for each tiny image costs several times more than decoding it.
        """
        patterns = _plain_headers(self.shape, 8 if self.pixel_range else _ANY)
        header = tf.io.decode_raw(files, tf.uint8, fixed_length=patterns.shape[1])
        agrees = tf.equal(tf.cast(header, tf.int32)[:, None], patterns) | (patterns == _ANY)
        ends = tf.equal(graph_limits.last_bytes(files, 2)[:, None], _PLAIN_ENDS)
        is_plain = tf.reduce_any(tf.reduce_all(agrees, 2), 1) & tf.reduce_any(ends, 1)
        return tf.reduce_all(is_plain) & (tf.size(files) > 0)

    def decode_plain(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        images = tf.map_fn(_decode_jpeg_or_png, files, fn_output_signature=self._rgb)
        return self._reduce_channels(images), tf.fingerprint(images)

    def decode_any(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Every check comes before the decoding: the next file waits until they are all done."""

        def decode_one(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            stored = self._open(file)
            return self._fit(stored, exif.read_orientation(file)), tf.fingerprint(stored[None])[0]

        outputs = self._rgb, tf.TensorSpec([8], tf.uint8)
        images, fingerprints = tf.map_fn(decode_one, files, fn_output_signature=outputs)
        return self._reduce_channels(images), fingerprints

    def from_pixels(self, images: tf.Tensor) -> tf.Tensor:
        """uint8 [N, H, W, C], of any size and 1 to 4 channels, to uint8 [N, *shape]."""
        rgb = to_rgb(graph_limits.not_too_wide(images, tf.shape(images)[-2]))
        return self._reduce_channels(_resize(rgb, self.shape[:2]))

    @property
    def _rgb(self) -> tf.TensorSpec:
        return tf.TensorSpec([self.shape.height, self.shape.width, 3], tf.uint8)

    def _open(self, file: tf.Tensor) -> tf.Tensor:
        """RGB pixels, as the file stores them."""
        matches = tf.equal(tf.strings.substr(file, 0, 2), _SIGNATURES)
        readers = [self._jpeg, self._png, self._gif, self._bmp]
        is_packed = deep_graph.is_packed(file)
        if self.pixel_range:
            readers.append(partial(self._packed, self.pixel_range))
            matches = tf.concat([matches & ~is_packed, [is_packed]], 0)
        reason = tf.where(is_packed, _UNKNOWN_SCALE, _UNKNOWN_FORMAT)
        file = graph_limits.checked(file, tf.reduce_any(matches), reason)
        kind = tf.argmax(matches, output_type=tf.int32)
        return tf.switch_case(kind, [partial(read, file) for read in readers])

    def _fit(self, image: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
        """Resizes first, since turning the small image is cheaper."""
        size = self.shape[:2]

        def resize_and_turn() -> tf.Tensor:
            stored_size = tf.where(exif.swaps_sides(orientation), [size[1], size[0]], size)
            return exif.turn_upright(_resize(image, stored_size), orientation)

        ready = tf.reduce_all(tf.shape(image)[:2] == size) & (orientation == exif.UPRIGHT)
        return tf.cond(ready, lambda: image, resize_and_turn)

    def _reduce_channels(self, rgb: tf.Tensor) -> tf.Tensor:
        if self.shape.channels == 1:
            rgb = _to_uint8(
                tf.tensordot(tf.cast(rgb, tf.float32), tf.constant(_LUMA), 1)[..., None]
            )
        return tf.ensure_shape(rgb, [None, *self.shape])

    def _jpeg(self, file: tf.Tensor) -> tf.Tensor:
        # libjpeg can scale while it decodes: take the smallest scale that covers the model's size.
        size = tf.image.extract_jpeg_shape(file)[:2]
        covers = tf.reduce_min(size) >= [max(self.shape[:2]) * ratio for ratio in _JPEG_RATIOS[1:]]
        covers |= (_area(size) > GRAPH_MEGAPIXELS * 1e6) & [True, False, False]
        choice = tf.reduce_sum(tf.cast(covers, tf.int32))
        counted = graph_limits.jpeg_counted_size(file, size, choice > 0, self.max_megapixels)
        file = self._within_limit(file, counted)

        def decode(whole: tf.Tensor) -> tf.Tensor:
            scales = [partial(_decode_jpeg_or_png, whole, ratio=ratio) for ratio in _JPEG_RATIOS]
            return tf.switch_case(choice, scales)

        return jpeg_end.decode_whole(decode, file)

    def _png(self, file: tf.Tensor) -> tf.Tensor:
        size = _pair(file, 16, tf.int32, little_endian=False)
        file = graph_limits.not_too_wide(self._within_limit(file, size), size[0])
        if not self.pixel_range:
            return _png(file)
        is_deep = tf.equal(tf.strings.substr(file, 24, 1), b"\x10")
        return tf.cond(is_deep, partial(_deep_png, file, self.pixel_range), partial(_png, file))

    def _packed(self, scale: PixelRange, file: tf.Tensor) -> tf.Tensor:
        values = deep_graph.unpack(file)
        size = tf.shape(values)[:2]
        values = graph_limits.not_too_wide(self._within_limit(values, size), size[1])
        image = deep_graph.stretched(deep_graph.on_this_scale(values, scale), scale)
        return to_rgb(image[None])[0]

    def _gif(self, file: tf.Tensor) -> tf.Tensor:
        file = self._within_limit(file, _pair(file, 6, tf.uint16))
        file, frame_size = palettes.gif_on_white(file)
        file = self._within_limit(file, frame_size)
        image = tf.raw_ops.DecodeImage(contents=file, channels=3, expand_animations=False)
        return tf.ensure_shape(image, [None, None, 3])

    def _bmp(self, file: tf.Tensor) -> tf.Tensor:
        size = _pair(file, 18, tf.int32)
        file = graph_limits.not_too_wide(self._within_limit(file, size), size[0])
        return _on_white(palettes.decode_bmp(file))

    def _within_limit(self, file: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """`file`, available only once the size in its header has passed the check."""
        message = f"the image is larger than {self.max_megapixels:g} megapixels"
        return graph_limits.checked(file, _area(size) <= self.max_megapixels * 1e6, message)


def to_rgb(images: tf.Tensor) -> tf.Tensor:
    """uint8 [N, H, W, C], with 1 to 4 channels, as the decoder would read them from PNG files."""
    channels = tf.shape(images)[-1]
    fits = (channels >= 1) & (channels <= 4)
    images = graph_limits.checked(images, fits, "pixels need 1 to 4 channels")
    opaque = tf.cond(channels % 2 == 0, lambda: _on_white(images), lambda: images)
    rgb = tf.broadcast_to(opaque, tf.concat([tf.shape(opaque)[:-1], [3]], 0))
    return tf.ensure_shape(rgb, [None, None, None, 3])


def _png(file: tf.Tensor) -> tf.Tensor:
    return tf.cond(
        graph_limits.png_may_be_transparent(file),
        lambda: graph_limits.in_strips(_on_white, tf.io.decode_png(file, channels=4)),
        lambda: tf.io.decode_png(file, channels=3),
    )


def _deep_png(file: tf.Tensor, scale: PixelRange) -> tf.Tensor:
    def to_eight_bits(strip: tf.Tensor) -> tf.Tensor:
        alpha = tf.cast(strip[..., 3:] // 256, tf.uint8)
        return _on_white(tf.concat([deep_graph.stretched(strip[..., :3], scale), alpha], -1))

    values = tf.io.decode_png(file, channels=4, dtype=tf.uint16)
    return graph_limits.in_strips(to_eight_bits, deep_graph.on_this_scale(values, scale))


def _plain_headers(shape: ImageShape, png_bits: int) -> np.ndarray:
    """How libpng and libjpeg begin a file of this size, a row for each variant."""

    def anything(length: int) -> list[int]:
        return [_ANY] * length

    png = [*b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", *struct.pack(">II", shape.width, shape.height)]
    rows = [[*png, png_bits, grey_or_rgb, *anything(11), *b"IDAT"] for grey_or_rgb in (0, 2)]
    jfif, table = [*b"\xff\xd8\xff\xe0\0\x10", *anything(14)], [*b"\xff\xdb\0\x43", *anything(65)]
    frame = [*b"\xff\xc0\0", *anything(2), *struct.pack(">HH", shape.height, shape.width)]
    rows += [jfif + table * tables + frame for tables in (1, 2)]
    length = max(map(len, rows))
    return np.array([row + anything(length - len(row)) for row in rows], np.int32)


def _area(size: tf.Tensor) -> tf.Tensor:
    return tf.abs(tf.reduce_prod(tf.cast(size, tf.float32)))


def _pair(file: tf.Tensor, offset: int, dtype: tf.DType, little_endian: bool = True) -> tf.Tensor:
    field = tf.strings.substr(file, offset, 2 * dtype.size)
    return tf.io.decode_raw(field, dtype, little_endian=little_endian)


def _on_white(image: tf.Tensor) -> tf.Tensor:
    """Merges the last channel, alpha. Dropping it would turn a black drawing into a black image."""
    darkness = tf.cast(255 - image[..., :-1], tf.uint16) * tf.cast(image[..., -1:], tf.uint16)
    return 255 - tf.cast((darkness + 127) // 255, tf.uint8)


def _resize(images: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    return _to_uint8(tf.image.resize(images, size, antialias=True))


def _to_uint8(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.clip_by_value(values + 0.5, 0, 255), tf.uint8)
