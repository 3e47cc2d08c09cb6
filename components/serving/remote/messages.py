"""The part of Serving's Predict messages that the client uses.

The tensorflow-serving-api stubs import all of TensorFlow, which takes seconds. On the wire, only
the fields' numbers and types count, and a map is a list of (key, value).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from pixelgate.components.model.answers import Outputs

_DT_STRING = 7
_INPUTS = {"serving_default": "image_bytes", "classify": "inputs"}

_SCHEMA = {
    "Dimension": ["optional int64 size 1"],
    "Shape": ["repeated Dimension dim 2"],
    "Tensor": [
        "optional int32 dtype 1",
        "optional Shape tensor_shape 2",
        "repeated float float_val 5",
        "repeated bytes string_val 8",
        "repeated bool bool_val 11",
    ],
    "Entry": ["optional string key 1", "optional Tensor value 2"],
    "ModelSpec": ["optional string name 1", "optional string signature_name 3"],
    "PredictRequest": ["optional ModelSpec model_spec 1", "repeated Entry inputs 2"],
    "PredictResponse": ["repeated Entry outputs 1"],
    "BytesList": ["repeated bytes value 1"],
    "Feature": ["optional BytesList bytes_list 1"],
    "NamedFeature": ["optional string key 1", "optional Feature value 2"],
    "Features": ["repeated NamedFeature feature 1"],
    "Example": ["optional Features features 1"],
}


def _field(declaration: str) -> FieldDescriptorProto:
    label, kind, name, number = declaration.split()
    return FieldDescriptorProto(
        name=name,
        number=int(number),
        label=f"LABEL_{label.upper()}",
        type="TYPE_MESSAGE" if kind in _SCHEMA else f"TYPE_{kind.upper()}",
        type_name=f".pixelgate.{kind}" if kind in _SCHEMA else None,
    )


_file = FileDescriptorProto(name="pixelgate/predict.proto", package="pixelgate")
for _name, _declarations in _SCHEMA.items():
    _file.message_type.add(name=_name, field=list(map(_field, _declarations)))
_classes = message_factory.GetMessages([_file])

PredictRequest = _classes["pixelgate.PredictRequest"]
PredictResponse = _classes["pixelgate.PredictResponse"]


def predict_request(name: str, values: Sequence[bytes], signature: str = "serving_default") -> Any:
    request = PredictRequest(model_spec={"name": name, "signature_name": signature})
    tensor = request.inputs.add(key=_INPUTS[signature]).value
    tensor.dtype = _DT_STRING
    tensor.tensor_shape.dim.add(size=len(values))
    tensor.string_val.extend(values)
    return request


def read_outputs(response: Any) -> Outputs:
    """As the REST API gives them: nested lists, with text for bytes."""
    outputs = {}
    for entry in response.outputs:
        tensor = entry.value
        values = [*map(bytes.decode, tensor.string_val), *tensor.float_val, *tensor.bool_val]
        shape = [dimension.size for dimension in tensor.tensor_shape.dim]
        outputs[entry.key] = np.array(values, object).reshape(shape).tolist()
    return outputs


def as_example(file: bytes) -> bytes:
    """The serialized `tf.Example` that the `classify` signature takes."""
    example = _classes["pixelgate.Example"]()
    example.features.feature.add(key="image/encoded").value.bytes_list.value.append(file)
    return example.SerializeToString()
