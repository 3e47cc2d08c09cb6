"""Reads TFRecord files."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf


def read_records(file: str | Path, compression: str = "") -> Iterator[bytes]:
    # Unwrapped from its warning to use tf.data, which takes five times as long over small records.
    return inspect.unwrap(tf.compat.v1.io.tf_record_iterator)(str(file), compression)
