"""Reads the images in TensorFlow Serving's request logs: TFRecord files of `PredictionLog`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from pixelgate.components.artifacts.records import read_records
from pixelgate.components.images.files import Read, find_files
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.warmup import logged_request
from pixelgate.components.serving.requested import requested_files


def read_request_logs(paths: Iterable[Path]) -> Iterator[Read]:
    """Of files, and of every file in folders. A log that is cut off yields what came before."""
    for path in paths:
        for file in find_files(path) if path.is_dir() else [str(path)]:
            try:
                for number, image in enumerate(_images(file), start=1):
                    yield f"{file}/request-{number}", image
            except tf.errors.NotFoundError:
                yield file, UnreadableImageError("no such file or directory")
            except (tf.errors.OpError, DecodeError, TypeError, ValueError):
                yield file, UnreadableImageError("not a request log, or one that is cut off")


def _images(file: str) -> Iterator[bytes]:
    for record in read_records(file):
        _, inputs = logged_request(PredictionLog.FromString(record))
        for key, values in inputs.items():
            yield from requested_files(key, values)
