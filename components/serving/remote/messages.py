"""Fills in and reads the messages that predict.proto defines."""

from collections.abc import Sequence

import numpy as np

from pixelgate.components.model.answers import Outputs
from pixelgate.components.serving.remote.predict_pb2 import (
    DT_STRING,
    Example,
    PredictRequest,
    PredictResponse,
)

_INPUTS = {"serving_default": "image_bytes", "classify": "inputs"}


def predict_request(
    name: str, values: Sequence[bytes], signature: str = "serving_default"
) -> PredictRequest:
    request = PredictRequest(model_spec={"name": name, "signature_name": signature})
    tensor = request.inputs[_INPUTS[signature]]
    tensor.dtype = DT_STRING
    tensor.tensor_shape.dim.add(size=len(values))
    tensor.string_val.extend(values)
    return request


def read_outputs(response: PredictResponse) -> Outputs:
    """As the REST API gives them: nested lists, with text for bytes."""
    outputs = {}
    for name, tensor in response.outputs.items():
        values = [*map(bytes.decode, tensor.string_val), *tensor.float_val, *tensor.bool_val]
        shape = [dimension.size for dimension in tensor.tensor_shape.dim]
        outputs[name] = np.array(values, object).reshape(shape).tolist()
    return outputs


def as_example(file: bytes) -> bytes:
    """The serialized `tf.Example` that the `classify` signature takes."""
    example = Example()
    example.features.feature["image/encoded"].bytes_list.value.append(file)
    return example.SerializeToString()
