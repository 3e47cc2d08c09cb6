"""The requests that TensorFlow Serving replays before it gives a new version any traffic."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from pixelgate.components.artifacts.records import read_records
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.info import EXTRA_ASSETS
from pixelgate.components.model.session import SessionModel

WARMUP_FILE = f"{EXTRA_ASSETS}/tf_serving_warmup_requests"


def warmup_pixels(shape: ImageShape) -> np.ndarray:
    """Two gradients. They are drawn here, since a published model must hold no user's image."""
    rows, columns, channels = np.indices(shape)
    across, down = columns / shape.width, rows / shape.height
    return (np.stack([across, (down + channels / 3) % 1]) * 255).astype(np.uint8)


def warmup_files(shape: ImageShape) -> list[bytes]:
    files = []
    for pixels in warmup_pixels(shape):
        file = io.BytesIO()
        Image.fromarray(pixels.squeeze()).save(file, "PNG")
        files.append(file.getvalue())
    return files


def write_warmup(model_dir: Path, shape: ImageShape) -> None:
    """One request for each signature, all of the same images."""
    files, logs = warmup_files(shape), []
    for signature, key, value in [
        ("serving_default", "image_bytes", files),
        ("pixels", "pixels", warmup_pixels(shape)),
    ]:
        logs.append(PredictionLog())
        request = logs[-1].predict_log.request
        request.model_spec.signature_name = signature
        request.inputs[key].CopyFrom(tf.make_tensor_proto(value))

    logs.append(PredictionLog())
    request = logs[-1].classify_log.request
    request.model_spec.signature_name = "classify"
    for file in files:
        example = request.input.example_list.examples.add()
        example.features.feature["image/encoded"].bytes_list.value.append(file)

    with tf.io.TFRecordWriter(str(model_dir / WARMUP_FILE)) as writer:
        for log in logs:
            writer.write(log.SerializeToString())


def replay_warmup(model: SessionModel, model_dir: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each request's signature, and the probabilities that it is answered with."""
    for record in read_records(model_dir / WARMUP_FILE):
        signature, inputs = logged_request(PredictionLog.FromString(record))
        outputs = model.run(signature, inputs)
        yield signature, outputs["scores" if "scores" in outputs else "probabilities"]


def logged_request(log: PredictionLog) -> tuple[str, dict[str, np.ndarray]]:
    """The signature that a Predict or Classify request asks for, and its inputs."""
    if log.HasField("predict_log"):
        request = log.predict_log.request
        inputs = {key: tf.make_ndarray(tensor) for key, tensor in request.inputs.items()}
    else:
        request = log.classify_log.request
        examples = [each.SerializeToString() for each in request.input.example_list.examples]
        inputs = {"inputs": np.array(examples, dtype=object)}
    return request.model_spec.signature_name, inputs
