"""One loaded version, and the rules by which Serving runs a request on it."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.example.example_pb2 import Example
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef
from tensorflow_serving.apis.get_model_metadata_pb2 import SignatureDefMap
from tensorflow_serving.apis.model_pb2 import ModelSpec

from pixelgate.components.model.answers import Answer
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.warmup import WARMUP_FILE, replay_warmup
from pixelgate.components.registry.versions import Version
from pixelgate.components.serving.request_errors import RequestError, TooLargeError
from pixelgate.components.serving.server.sample import RequestSample

DEFAULT_SIGNATURE = "serving_default"

_MOST_IMAGES = 100_000
_CODES = {code.value[0]: code for code in StatusCode}
_GRAPH_NOISE = re.compile(r"^Graph execution error:|\[\[.*?\]\]", re.DOTALL)


class Servable:
    def __init__(self, name: str, version: Version, sample: RequestSample | None = None) -> None:
        self.name, self.number, self._sample = name, version.number, sample
        # Never closed by hand: the session goes with the last request that holds it.
        self._model = SessionModel.working(version.path, fully_optimized=True)
        if (version.path / WARMUP_FILE).exists():  # Optional, but if it fails, so does the load.
            list(replay_warmup(self._model, version.path))
        self.signatures = SignatureDefMap(signature_def=self._model.signatures)

    def spec(self, signature: str = "") -> ModelSpec:
        return ModelSpec(name=self.name, version={"value": self.number}, signature_name=signature)

    def signature(self, name: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> SignatureDef:
        known = self.signatures.signature_def
        if name not in known or name.startswith("__"):
            choices = ", ".join(sorted(key for key in known if not key.startswith("__")))
            raise RequestError(f'Serving signature "{name}" not found. Use one of: {choices}', code)
        return known[name]

    def predict(
        self, signature: str, inputs: Mapping[str, np.ndarray], timeout: float
    ) -> dict[str, np.ndarray]:
        for key, value in inputs.items():
            shape = tf.TensorShape(self.signature(signature).inputs[key].tensor_shape)
            if value.size == 0:
                raise RequestError(f"{key}: the batch is empty")
            if not shape.is_compatible_with(value.shape):
                raise RequestError(f"{key} must have the shape {shape}, but got {value.shape}")
            check_count(len(value))
        try:
            outputs = self._model.run(signature, inputs, timeout)
        except tf.errors.OpError as error:
            cause = " ".join(_GRAPH_NOISE.sub("", error.message).split())
            raise RequestError(cause, _CODES[int(error.error_code)]) from None
        if self._sample:
            self._sample.offer(inputs)
        return outputs

    def answer(self, file: bytes) -> Answer:
        """For the page. What a person tries there is not production, so it is never sampled."""
        [answer] = self._model.answer([file])
        return answer

    def classify(
        self, signature: str, examples: Sequence[bytes], timeout: float
    ) -> list[list[tuple[str, np.float32]]]:
        """Every class and its score, for each serialized `tf.Example`."""
        if set(self.signature(signature).outputs) != {"classes", "scores"}:
            raise RequestError(
                f'"{signature}" is not a classification signature. Set signature_name to "classify"'
            )
        outputs = self.predict(signature, {"inputs": np.array(examples, object)}, timeout)
        return [
            list(zip(map(bytes.decode, classes), scores, strict=True))
            for classes, scores in zip(outputs["classes"], outputs["scores"], strict=True)
        ]


def check_input_names(signature: SignatureDef, given: Iterable[str]) -> None:
    if set(given) != set(signature.inputs):
        raise RequestError(f"Expected the inputs {sorted(signature.inputs)}, got {sorted(given)}")


def check_count(images: int) -> None:
    if images > _MOST_IMAGES:
        raise TooLargeError(f"{_MOST_IMAGES:,} images")


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLargeError(f"{max_bytes / 1e6:g} MB")


def with_context(context: Example, examples: Sequence[Example], max_bytes: int) -> list[bytes]:
    """Serializes each example over the features that they all share."""
    check_count(len(examples))
    shared = context.SerializeToString()
    check_size(len(shared) * len(examples), max_bytes)
    return [shared + example.SerializeToString() for example in examples]
