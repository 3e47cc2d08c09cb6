"""The JSON of Serving's REST API, to and from arrays and examples."""

import base64
import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from tensorflow.core.example.example_pb2 import Example
from tensorflow.core.framework.types_pb2 import DT_STRING
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef

from pixelgate.components.serving.request_errors import RequestError
from pixelgate.components.serving.server.servable import (
    DEFAULT_SIGNATURE,
    check_count,
    check_input_names,
)

Json = dict[str, Any]


def parse(body: bytes) -> tuple[str, Json]:
    """The signature that a request names, and the request."""
    try:
        request = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise RequestError(f"JSON Parse error: {error.msg} at offset: {error.pos}") from None
    if not isinstance(request, dict):
        raise RequestError("The body must be a JSON object")
    signature = request.get("signature_name", "")
    if not isinstance(signature, str):
        raise RequestError("'signature_name' must be a string")
    return signature or DEFAULT_SIGNATURE, request


def read_inputs(request: Json, signature: SignatureDef) -> dict[str, np.ndarray]:
    """The row form, `instances`, or the column form, `inputs`. The one input may go unnamed."""
    if ("instances" in request) == ("inputs" in request):
        raise RequestError("The body must have exactly one of the keys 'instances' and 'inputs'")
    if len(signature.inputs) != 1:
        raise RequestError("This signature takes no images")
    [(name, tensor)] = signature.inputs.items()

    def by_name(named: Any) -> Any:
        if not _is_named(named):
            raise RequestError("Either every instance names its input, or none does")
        check_input_names(signature, named)
        return named[name]

    if "inputs" in request:
        values = by_name(request["inputs"]) if _is_named(request["inputs"]) else request["inputs"]
    else:
        values = _items(request, "instances")
        values = list(map(by_name, values)) if _is_named(values[0]) else values
    return {name: _strings(values) if tensor.dtype == DT_STRING else _pixels(name, values)}


def write_outputs(request: Json, outputs: Mapping[str, np.ndarray]) -> Json:
    """The answer, in the form of the request."""
    columns = {
        key: _text(array) if array.dtype == object else array for key, array in outputs.items()
    }
    if "inputs" in request:
        return {"outputs": columns}
    rows = zip(*columns.values(), strict=True)
    return {"predictions": [dict(zip(columns, row, strict=True)) for row in rows]}


def read_examples(request: Json) -> tuple[Example, list[Example]]:
    """The context and the examples of a request to classify."""
    return _example(request.get("context", {})), list(map(_example, _items(request, "examples")))


def _items(request: Json, key: str) -> list[Any]:
    if not isinstance(request.get(key), list):
        raise RequestError(f"The body must have a list under '{key}'")
    if not request[key]:
        raise RequestError(f"No values in '{key}': the batch is empty")
    check_count(len(request[key]))
    return request[key]


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() != {"b64"}


def _strings(values: Any) -> np.ndarray:
    if not isinstance(values, list):
        raise RequestError("Expected a list, with an item for each image")
    check_count(len(values))
    return np.array(list(map(_bytes, values)), object)


def _bytes(value: Any) -> bytes:
    match value:
        case str():
            return value.encode()
        case {"b64": str(text)} if len(value) == 1:
            # Like Serving, this passes line breaks and missing padding, and nothing else.
            text = "".join(text.split())
            try:
                return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
            except ValueError:
                raise RequestError("Unable to base64 decode") from None
    raise RequestError(f'Expected {{"b64": "..."}}, got {reprlib.repr(value)}')


def _pixels(name: str, values: Any) -> np.ndarray:
    try:
        # As objects, or NumPy would make numbers of text and whole numbers of fractions.
        items = np.array(values, object)
        flat = items.ravel().tolist()
        if set(map(type, flat)) <= {int}:
            return np.frombuffer(bytes(flat), np.uint8).reshape(items.shape)
    except ValueError:
        pass
    raise RequestError(f"{name} must be a rectangular array of integers from 0 to 255")


def _text(values: np.ndarray) -> list[Any]:
    return np.frompyfunc(bytes.decode, 1, 1)(values).tolist()


def _example(features: Any) -> Example:
    if not isinstance(features, dict):
        raise RequestError(f"An example must be a JSON object, got {reprlib.repr(features)}")
    example = Example()
    for name, content in features.items():
        values = content if isinstance(content, list) else [content]
        # Numbers are allowed, but no signature of ours reads them.
        if not all(isinstance(value, int | float) for value in values):
            example.features.feature[name].bytes_list.value.extend(list(map(_bytes, values)))
    return example
