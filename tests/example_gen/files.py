"""Writes data in the formats that ExampleGen reads."""

import gzip
import struct

import numpy as np

from tests.support import digits, encode

PNG = encode(digits()[0][0])


def write(root, files):
    """`files` maps names to contents, or is a list of names for one and the same image."""
    for name, content in (files if isinstance(files, dict) else dict.fromkeys(files, PNG)).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def idx(array):
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def idx_files(prefix, images, labels):
    return {
        f"{prefix}-images-idx3-ubyte.gz": gzip.compress(idx(images)),
        f"{prefix}-labels-idx1-ubyte.gz": gzip.compress(idx(labels)),
    }


def colour_images(number, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (number, 32, 32, 3), np.uint8)


def cifar_planes(images):
    return images.transpose(0, 3, 1, 2).reshape(len(images), -1)


def cifar_binary(images, labels):
    return np.column_stack([labels, cifar_planes(images)]).astype(np.uint8).tobytes()
