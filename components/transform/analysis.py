"""The tf.Transform analysis of the training split."""

from collections.abc import Iterator
from pathlib import Path

import apache_beam as beam
import numpy as np
import pyarrow as pa
import tensorflow as tf
import tensorflow_transform as tft
import tensorflow_transform.beam as tft_beam
from tensorflow_metadata.proto.v0.schema_pb2 import TensorRepresentation
from tfx_bsl.tfxio.tensor_adapter import TensorAdapterConfig

from pixelgate.components.artifacts.examples import (
    LABEL,
    PIXELS,
    DataSummary,
    read_batches,
    split_files,
)
from pixelgate.components.artifacts.preprocessing import VOCABULARY
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wildcards import without_wildcards
from pixelgate.components.images.shape import ImageShape

_ARROW_SCHEMA = pa.schema(
    {PIXELS: pa.large_list(pa.float32()), LABEL: pa.large_list(pa.large_binary())}
)


def preprocessing_fn(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    """Offers every `model.scaling`, so that changing the network does not rerun this step."""
    tft.vocabulary(inputs[LABEL], vocab_filename=VOCABULARY)
    pixels = inputs[PIXELS]
    mean, deviation = _channel_statistics(pixels)
    return {
        "standard": (pixels - mean) / deviation,
        "unit": pixels / 255,
        "symmetric": pixels / 127.5 - 1,
        "raw": tf.identity(pixels),
    }


def analyze(pipeline: beam.Pipeline, examples_dir: str, output_dir: str, scratch: Path) -> None:
    shape = DataSummary.read(examples_dir).shape
    tensors = {PIXELS: _dense(PIXELS, shape), LABEL: _dense(LABEL, ())}
    with tft_beam.Context(temp_dir=without_wildcards(scratch)):
        batches = (
            pipeline
            | beam.Create(split_files(examples_dir, TRAIN))
            | "Read" >> beam.FlatMap(_record_batches, shape)
        )
        dataset = batches, TensorAdapterConfig(_ARROW_SCHEMA, tensors)
        transform_fn = dataset | tft_beam.AnalyzeDataset(preprocessing_fn)
        _ = transform_fn | tft_beam.WriteTransformFn(without_wildcards(output_dir))


def _channel_statistics(pixels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    # Sums of integers are exact, so the result is the same however Beam orders the work.
    values = tf.cast(pixels, tf.int64)
    area = tf.ones_like(values[:, 0, 0]) * (pixels.shape[1] * pixels.shape[2])
    per_image = [area, tf.reduce_sum(values, [1, 2]), tf.reduce_sum(values * values, [1, 2])]
    sums = tft.sum(tf.stack(per_image, 1), reduce_instance_dims=False)
    count, total, squares = tf.unstack(tf.cast(sums, tf.float64), 3)
    mean = total / count
    deviation = tf.sqrt(tf.maximum(squares / count - mean * mean, 1))
    return tf.cast(mean, tf.float32), tf.cast(deviation, tf.float32)


def _record_batches(file: str, shape: ImageShape) -> Iterator[pa.RecordBatch]:
    for batch in read_batches([file], [PIXELS, LABEL], shape):
        rows = np.arange(len(batch[LABEL]) + 1)
        columns = [
            pa.LargeListArray.from_arrays(rows * shape.size, batch[PIXELS].ravel().astype("f4")),
            pa.LargeListArray.from_arrays(rows, pa.array(batch[LABEL], pa.large_binary())),
        ]
        yield pa.RecordBatch.from_arrays(columns, schema=_ARROW_SCHEMA)


def _dense(column: str, shape: tuple[int, ...]) -> TensorRepresentation:
    dimensions = [{"size": size} for size in shape]
    return TensorRepresentation(dense_tensor={"column_name": column, "shape": {"dim": dimensions}})
