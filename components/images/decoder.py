"""The one decoder from file bytes to a model's pixels. Ingest and the exported model share it."""

import struct
from dataclasses import dataclass
from functools import partial

import numpy as np
import tensorflow as tf

from pixelgate.components.images import exif, graph_limits, palettes
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS
from pixelgate.components.images.shape import ImageShape

_JPEG_RATIOS = (1, 2, 4, 8)
_LUMA = (0.299, 0.587, 0.114)
_SIGNATURES = (b"\xff\xd8", b"\x89P", b"GI", b"BM")
_ANY = -1

_decode_jpeg_or_png = partial(tf.io.decode_jpeg, channels=3, dct_method="INTEGER_ACCURATE")

Stored = tuple[tf.Tensor, tf.Tensor]
"""RGB pixels as the file stores them, and their EXIF orientation."""


@dataclass(frozen=True)
class Decoder:
    shape: ImageShape
    max_megapixels: float

    def decode(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Image files, string [N], to uint8 [N, *shape], and a hash of each one's stored pixels."""
        with tf.device("CPU"):
            plain, general = partial(self.decode_plain, files), partial(self.decode_any, files)
            return tf.cond(self.all_plain(files), plain, general)

    def all_plain(self, files: tf.Tensor) -> tf.Tensor:
        """Whether every file is an opaque PNG or JPEG of the model's size, without metadata.

        Choosing a route for each tiny image costs several times more than decoding it.
        """
        patterns = _plain_headers(self.shape)
        header = tf.io.decode_raw(files, tf.uint8, fixed_length=patterns.shape[1])
        agrees = tf.equal(tf.cast(header, tf.int32)[:, None], patterns) | (patterns == _ANY)
        return tf.reduce_all(tf.reduce_any(tf.reduce_all(agrees, 2), 1)) & (tf.size(files) > 0)

    def decode_plain(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        images = tf.map_fn(_decode_jpeg_or_png, files, fn_output_signature=self._rgb)
        return self._reduce_channels(images), tf.fingerprint(images)

    def decode_any(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Every check comes before the decoding: the next file waits until they are all done."""

        def decode_one(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            stored, orientation = self._open(file)
            return self._fit(stored, orientation), tf.fingerprint(stored[None])[0]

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

    def _open(self, file: tf.Tensor) -> Stored:
        matches = tf.equal(tf.strings.substr(file, 0, 2), _SIGNATURES)
        tf.debugging.Assert(tf.reduce_any(matches), ["not a JPEG, PNG, GIF or BMP image"])
        readers = (self._jpeg, self._png, self._gif, self._bmp)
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

    def _jpeg(self, file: tf.Tensor) -> Stored:
        # libjpeg can scale while it decodes: take the smallest scale that covers the model's size.
        size = tf.image.extract_jpeg_shape(file)[:2]
        covers = tf.reduce_min(size) >= [max(self.shape[:2]) * ratio for ratio in _JPEG_RATIOS[1:]]
        covers |= (_area(size) > GRAPH_MEGAPIXELS * 1e6) & [True, False, False]
        choice = tf.reduce_sum(tf.cast(covers, tf.int32))
        counted = graph_limits.jpeg_counted_size(file, size, choice > 0, self.max_megapixels)
        file = self._within_limit(file, counted)
        scales = [partial(_decode_jpeg_or_png, file, ratio=ratio) for ratio in _JPEG_RATIOS]
        return tf.switch_case(choice, scales), exif.read_orientation(file, exif.JPEG_MARKER)

    def _png(self, file: tf.Tensor) -> Stored:
        size = _pair(file, 16, tf.int32, little_endian=False)
        file = graph_limits.not_too_wide(self._within_limit(file, size), size[0])
        image = tf.cond(
            graph_limits.png_may_be_transparent(file),
            lambda: graph_limits.in_strips(_on_white, tf.io.decode_png(file, channels=4)),
            lambda: tf.io.decode_png(file, channels=3),
        )
        return image, exif.read_orientation(file, exif.PNG_MARKER)

    def _gif(self, file: tf.Tensor) -> Stored:
        file = self._within_limit(file, _pair(file, 6, tf.uint16))
        file, frame_size = palettes.gif_on_white(file)
        file = self._within_limit(file, frame_size)
        image = tf.raw_ops.DecodeImage(contents=file, channels=3, expand_animations=False)
        return tf.ensure_shape(image, [None, None, 3]), tf.constant(exif.UPRIGHT)

    def _bmp(self, file: tf.Tensor) -> Stored:
        size = _pair(file, 18, tf.int32)
        file = graph_limits.not_too_wide(self._within_limit(file, size), size[0])
        return _on_white(palettes.decode_bmp(file)), tf.constant(exif.UPRIGHT)

    def _within_limit(self, file: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """`file`, available only once the size in its header has passed the check."""
        message = f"the image is larger than {self.max_megapixels:g} megapixels"
        fits = _area(size) <= self.max_megapixels * 1e6
        check = tf.raw_ops.Assert(condition=fits, data=[message])
        with tf.control_dependencies([check]):
            return tf.identity(file)


def to_rgb(images: tf.Tensor) -> tf.Tensor:
    """uint8 [N, H, W, C], with 1 to 4 channels, as the decoder would read them from PNG files."""
    channels = tf.shape(images)[-1]
    check = tf.raw_ops.Assert(
        condition=(channels >= 1) & (channels <= 4), data=["pixels need 1 to 4 channels"]
    )
    with tf.control_dependencies([check]):
        images = tf.identity(images)
    opaque = tf.cond(channels % 2 == 0, lambda: _on_white(images), lambda: images)
    rgb = tf.broadcast_to(opaque, tf.concat([tf.shape(opaque)[:-1], [3]], 0))
    return tf.ensure_shape(rgb, [None, None, None, 3])


def _plain_headers(shape: ImageShape) -> np.ndarray:
    """How libpng and libjpeg begin a file of this size, a row for each variant."""

    def anything(length: int) -> list[int]:
        return [_ANY] * length

    png = [*b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", *struct.pack(">II", shape.width, shape.height), _ANY]
    rows = [[*png, grey_or_rgb, *anything(11), *b"IDAT"] for grey_or_rgb in (0, 2)]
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
