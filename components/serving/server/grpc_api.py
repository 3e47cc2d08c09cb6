"""Serving's PredictionService and ModelService."""
# ruff: noqa: N802 (gRPC names the methods)

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.types_pb2 import DT_BOOL, DT_FLOAT, DT_STRING, DataType
from tensorflow_serving.apis import model_service_pb2_grpc, prediction_service_pb2_grpc
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest, ClassificationResponse
from tensorflow_serving.apis.get_model_metadata_pb2 import (
    GetModelMetadataRequest,
    GetModelMetadataResponse,
)
from tensorflow_serving.apis.get_model_status_pb2 import (
    GetModelStatusRequest,
    GetModelStatusResponse,
)
from tensorflow_serving.apis.predict_pb2 import PredictRequest, PredictResponse

from pixelgate.components.serving.request_errors import RequestError
from pixelgate.components.serving.server.servable import (
    DEFAULT_SIGNATURE,
    check_count,
    check_input_names,
    check_size,
    with_context,
)
from pixelgate.components.serving.server.watcher import Watcher

_LONGEST_SECONDS = 3600
_MOST_DIMENSIONS = 32


def _rpc(method: Callable[[Any, Any, float], Any]) -> Callable[..., Any]:
    """Gives a method the time that is left, and turns its RequestError into a status."""

    @wraps(method)
    def call(self: Any, request: Any, context: grpc.ServicerContext) -> Any:
        try:
            return method(self, request, min(context.time_remaining(), _LONGEST_SECONDS))
        except RequestError as error:
            context.abort(error.code, str(error))

    return call


class GrpcApi(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    """The methods that are not here answer UNIMPLEMENTED."""

    def __init__(self, watcher: Watcher, max_request_bytes: int) -> None:
        self._watcher, self._max_bytes = watcher, max_request_bytes

    def add_to(self, server: grpc.Server) -> None:
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(self, server)
        model_service_pb2_grpc.add_ModelServiceServicer_to_server(self, server)

    @_rpc
    def Predict(self, request: PredictRequest, timeout: float) -> PredictResponse:
        servable = self._watcher.find(request.model_spec)
        signature = request.model_spec.signature_name or DEFAULT_SIGNATURE
        definition = servable.signature(signature, grpc.StatusCode.FAILED_PRECONDITION)
        check_input_names(definition, request.inputs)
        inputs = {
            key: self._to_array(key, tensor, definition.inputs[key].dtype)
            for key, tensor in request.inputs.items()
        }
        outputs = servable.predict(signature, inputs, timeout)
        response = PredictResponse(model_spec=servable.spec(signature))
        for key in request.output_filter or outputs:
            if key not in outputs or key in response.outputs:
                raise RequestError(f"output_filter may name each of {sorted(outputs)} once: {key}")
            response.outputs[key].CopyFrom(_to_tensor(outputs[key]))
        return response

    @_rpc
    def Classify(self, request: ClassificationRequest, timeout: float) -> ClassificationResponse:
        servable = self._watcher.find(request.model_spec)
        signature = request.model_spec.signature_name
        given = request.input.example_list_with_context
        examples = request.input.example_list.examples or given.examples
        serialized = with_context(given.context, examples, self._max_bytes)
        response = ClassificationResponse(model_spec=servable.spec(signature))
        for row in servable.classify(signature or DEFAULT_SIGNATURE, serialized, timeout):
            classes = response.result.classifications.add().classes
            for label, score in row:
                classes.add(label=label, score=float(score))
        return response

    @_rpc
    def GetModelMetadata(
        self, request: GetModelMetadataRequest, timeout: float
    ) -> GetModelMetadataResponse:
        if set(request.metadata_field) != {"signature_def"}:
            raise RequestError('metadata_field must be ["signature_def"]')
        servable = self._watcher.find(request.model_spec)
        response = GetModelMetadataResponse(model_spec=servable.spec())
        response.metadata["signature_def"].Pack(servable.signatures)
        return response

    @_rpc
    def GetModelStatus(
        self, request: GetModelStatusRequest, timeout: float
    ) -> GetModelStatusResponse:
        return self._watcher.status(request.model_spec)

    def _to_array(self, key: str, tensor: TensorProto, dtype: int) -> np.ndarray:
        if tensor.dtype != dtype:
            raise RequestError(f"{key} must be of type {DataType.Name(dtype)}")
        shape = [dimension.size for dimension in tensor.tensor_shape.dim]
        if len(shape) > _MOST_DIMENSIONS or min(shape, default=0) < 0:
            raise RequestError(f"{key} has no valid shape")
        # A tensor repeats its last value to fill its shape, so a few bytes can ask for gigabytes.
        if dtype == DT_STRING and math.prod(shape) != len(tensor.string_val):
            raise RequestError(f"{key} has {len(tensor.string_val)} values for the shape {shape}")
        check_size(math.prod(shape), self._max_bytes)
        check_count(len(tensor.string_val))
        try:
            return tf.make_ndarray(tensor)
        except (OverflowError, ValueError) as error:
            raise RequestError(f"{key} is not a valid tensor: {error}") from None


def _to_tensor(values: np.ndarray) -> TensorProto:
    """Serving answers in the typed fields, where `tf.make_tensor_proto` would pack bytes."""
    shape, flat = {"dim": [{"size": size} for size in values.shape]}, values.ravel().tolist()
    if values.dtype == object:
        return TensorProto(dtype=DT_STRING, tensor_shape=shape, string_val=flat)
    if values.dtype == bool:
        return TensorProto(dtype=DT_BOOL, tensor_shape=shape, bool_val=flat)
    return TensorProto(dtype=DT_FLOAT, tensor_shape=shape, float_val=flat)
