"""The part of Serving's Predict messages that the client uses.

The tensorflow-serving-api stubs import all of TensorFlow, which takes seconds. On the wire, only
the fields' numbers and types count, and a map is a list of (key, value).
"""

from collections.abc import Sequence
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

_DT_STRING = 7

_SCHEMA = {
    "Dimension": ["optional int64 size 1"],
    "Shape": ["repeated Dimension dim 2"],
    "Tensor": [
        "optional int32 dtype 1",
        "optional Shape tensor_shape 2",
        "repeated float float_val 5",
        "repeated bytes string_val 8",
    ],
    "Entry": ["optional string key 1", "optional Tensor value 2"],
    "ModelSpec": ["optional string name 1"],
    "PredictRequest": [
        "optional ModelSpec model_spec 1",
        "repeated Entry inputs 2",
        "repeated string output_filter 3",
    ],
    "PredictResponse": ["repeated Entry outputs 1"],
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


def predict_request(name: str, files: Sequence[bytes], outputs: Sequence[str] = ()) -> Any:
    request = PredictRequest(model_spec={"name": name}, output_filter=outputs)
    images = request.inputs.add(key="image_bytes").value
    images.dtype = _DT_STRING
    images.tensor_shape.dim.add(size=len(files))
    images.string_val.extend(files)
    return request
