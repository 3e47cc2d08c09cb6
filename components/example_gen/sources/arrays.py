"""Images that arrive as arrays of pixels."""

from collections.abc import Iterator

import numpy as np

from pixelgate.components.common.errors import InputError

_CHUNK = 1024


def encode_arrays(
    name: str, images: np.ndarray, labels: np.ndarray, split: str | None
) -> Iterator[tuple[str, str, str | None, bytes]]:
    """Makes PNG files, ready for `pack`, so that arrays take the same path as any other image."""
    import tensorflow as tf  # Late, so that recognising a source stays quick.

    if images.ndim == 3:
        images = images[..., None]
    if images.dtype != np.uint8 or images.ndim != 4 or images.shape[-1] > 4:
        raise InputError(
            f"{name} holds {images.dtype} of shape {images.shape}, "
            "but images must be uint8, [N, height, width] or [N, height, width, channels]."
        )
    if labels.size != len(images):
        raise InputError(f"{name} holds {len(images)} images, but has {labels.size} labels.")
    names = labels.ravel().astype(str).tolist()
    for start in range(0, len(images), _CHUNK):
        files = tf.io.encode_png(images[start : start + _CHUNK], compression=0).numpy()
        for index, file in enumerate(files, start):
            yield f"{name}[{index}]", names[index], split, file
