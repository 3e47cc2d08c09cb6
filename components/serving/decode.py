"""The one decoder from file bytes to a model's pixels. Ingest and the exported model share it."""

import struct
from dataclasses import dataclass
from functools import partial

import tensorflow as tf

from pixelgate.components.serving import exif, memory
from pixelgate.components.serving.model_info import ImageShape

_JPEG_RATIOS = (1, 2, 4, 8)
_LUMA = (0.299, 0.587, 0.114)
_SIGNATURES = (b"\xff\xd8", b"\x89P", b"GI", b"BM")

Stored = tuple[tf.Tensor, tf.Tensor]
"""RGB pixels as the file stores them, and their EXIF orientation."""


@dataclass(frozen=True)
class Decoder:
    shape: ImageShape
    max_megapixels: float

    def decode(self, files: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Image files, string [N], to uint8 [N, *shape], and a hash of each one's stored pixels."""
        rgb = tf.TensorSpec([self.shape.height, self.shape.width, 3], tf.uint8)

        def decode_plain() -> tuple[tf.Tensor, tf.Tensor]:
            images = tf.map_fn(
                partial(tf.io.decode_png, channels=3), files, fn_output_signature=rgb
            )
            return images, tf.fingerprint(images)

        def decode_one(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            stored, orientation = self._open(file)
            return self._fit(stored, orientation), tf.fingerprint(stored[None])[0]

        def decode_any() -> tuple[tf.Tensor, tf.Tensor]:
            return tf.map_fn(
                decode_one, files, fn_output_signature=(rgb, tf.TensorSpec([8], tf.uint8))
            )

        with tf.device("CPU"):
            images, fingerprints = tf.cond(self._all_plain(files), decode_plain, decode_any)
            return self._reduce_channels(images), fingerprints

    def from_pixels(self, images: tf.Tensor) -> tf.Tensor:
        """uint8 [N, H, W, C], of any size and 1 to 4 channels, to uint8 [N, *shape]."""
        channels = tf.shape(images)[-1]
        tf.debugging.Assert((channels >= 1) & (channels <= 4), ["pixels need 1 to 4 channels"])
        opaque = tf.cond(channels % 2 == 0, lambda: _on_white(images), lambda: images)
        rgb = tf.broadcast_to(opaque, tf.concat([tf.shape(opaque)[:-1], [3]], 0))
        rgb = tf.ensure_shape(rgb, [None, None, None, 3])
        return self._reduce_channels(_resize(rgb, self.shape[:2]))

    def _all_plain(self, files: tf.Tensor) -> tf.Tensor:
        """Whether every file is an opaque PNG of the model's size, without metadata.

        Choosing a route for each tiny image costs several times more than decoding it.
        """
        size = struct.pack(">II", self.shape.width, self.shape.height)
        header = tf.strings.substr(files, 0, 41) + b"\0" * 41
        plain = tf.equal(tf.strings.substr(header, 12, 12), b"IHDR" + size)
        plain &= tf.equal(tf.strings.substr(header, 37, 4), b"IDAT")
        grey_or_rgb = tf.equal(tf.strings.substr(header, 25, 1)[:, None], [b"\0", b"\2"])
        return tf.reduce_all(plain & tf.reduce_any(grey_or_rgb, 1)) & (tf.size(files) > 0)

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
            stored_size = tf.where(exif.swaps_sides(orientation), size[::-1], size)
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
        choice = tf.reduce_sum(tf.cast(covers, tf.int32))
        counted = memory.jpeg_counted_size(file, size, choice > 0, self.max_megapixels)
        file = self._within_limit(file, counted)
        decode = partial(tf.io.decode_jpeg, file, channels=3, dct_method="INTEGER_ACCURATE")
        image = tf.switch_case(choice, [partial(decode, ratio=ratio) for ratio in _JPEG_RATIOS])
        return image, exif.read_orientation(file, exif.JPEG_MARKER)

    def _png(self, file: tf.Tensor) -> Stored:
        file = self._within_limit(file, _pair(file, 16, tf.int32, little_endian=False))
        image = tf.cond(
            memory.png_may_be_transparent(file),
            lambda: memory.in_strips(_on_white, tf.io.decode_png(file, channels=4)),
            lambda: tf.io.decode_png(file, channels=3),
        )
        return image, exif.read_orientation(file, exif.PNG_MARKER)

    def _gif(self, file: tf.Tensor) -> Stored:
        return self._first_frame(self._within_limit(file, _pair(file, 6, tf.uint16)))

    def _bmp(self, file: tf.Tensor) -> Stored:
        return self._first_frame(self._within_limit(file, _pair(file, 18, tf.int32)))

    @staticmethod
    def _first_frame(file: tf.Tensor) -> Stored:
        image = tf.raw_ops.DecodeImage(contents=file, channels=3, expand_animations=False)
        return tf.ensure_shape(image, [None, None, 3]), tf.constant(exif.UPRIGHT)

    def _within_limit(self, file: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        """`file`, available only once the size in its header has passed the check."""
        pixels = tf.abs(tf.reduce_prod(tf.cast(size, tf.float32)))
        message = f"the image is larger than {self.max_megapixels:g} megapixels"
        check = tf.raw_ops.Assert(condition=pixels <= self.max_megapixels * 1e6, data=[message])
        with tf.control_dependencies([check]):
            return tf.identity(file)


def _pair(file: tf.Tensor, offset: int, dtype: tf.DType, little_endian: bool = True) -> tf.Tensor:
    field = tf.strings.substr(file, offset, 2 * dtype.size)
    return tf.io.decode_raw(field, dtype, little_endian=little_endian)


def _on_white(image: tf.Tensor) -> tf.Tensor:
    """Merges the last channel, alpha. Dropping it would turn a black drawing into a black image."""
    darkness = tf.cast(255 - image[..., :-1], tf.uint16) * tf.cast(image[..., -1:], tf.uint16)
    return 255 - tf.cast((darkness + 127) // 255, tf.uint8)


def _resize(images: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    return _to_uint8(tf.image.resize(memory.not_too_wide(images), size, antialias=True))


def _to_uint8(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.clip_by_value(values + 0.5, 0, 255), tf.uint8)
