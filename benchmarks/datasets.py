"""Lays public data out for the benchmarks, outside their timing."""

import gzip
import shutil
from pathlib import Path

import numpy as np

FOLDS = 5


def write_tfrecords(idx_dir: Path, folder: Path) -> Path:
    """Stock TFX reads no image format, so this is done for it."""
    import tensorflow as tf

    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(gzip.decompress((idx_dir / name).read_bytes()), np.uint8)[header:]

    for split, prefix in [("train", "train"), ("eval", "t10k")]:
        images = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
        labels = read(f"{prefix}-labels-idx1-ubyte.gz", 8)
        (folder / split).mkdir(parents=True)
        with tf.io.TFRecordWriter(str(folder / split / "data.tfrecord")) as writer:
            for file, label in zip(tf.io.encode_png(images).numpy(), labels, strict=True):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(file)
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())
    return folder


def unpack(archive: Path, folder: Path) -> Path:
    shutil.unpack_archive(archive, folder)
    return folder
