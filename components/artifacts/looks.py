"""What an image is recognised by when its file has changed."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pixelgate.components.images.near_copies import thumbnails

_FILE = "looks.npz"


class Looks(NamedTuple):
    """In an Examples artifact, the rows are those of the ImageTable."""

    pixel_hashes: np.ndarray
    """Of the pixels at the model's size, which an edit to a file's metadata leaves as they are."""
    thumbnails: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Looks":
        with tf.device("CPU"):
            hashes = tf.fingerprint(pixels).numpy().view(np.int64).ravel()
        return cls(hashes, thumbnails(pixels))

    @classmethod
    def joined(cls, parts: Iterable["Looks"]) -> "Looks":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Looks":
        return Looks(self.pixel_hashes[rows], self.thumbnails[rows])

    def write(self, folder: Path) -> None:
        np.savez(folder / _FILE, **self._asdict())

    @classmethod
    def read(cls, folder: Path) -> "Looks":
        with np.load(folder / _FILE) as file:
            return cls(**file)
