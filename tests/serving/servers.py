"""Our server on loopback, and clients that use nothing of ours."""

import base64
import json
from contextlib import contextmanager
from typing import NamedTuple

import grpc
import tensorflow as tf
import urllib3
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from pixelgate.components.serving.server.lifecycle import serving
from tests.support import digits, encode

MAX_BYTES = 2_000_000
IMAGES = digits(per_class=2)[0]
FILES = [encode(image) for image in IMAGES]


class Server(NamedTuple):
    grpc: str
    rest: str
    predictions: PredictionServiceStub
    models: ModelServiceStub

    def predict(self, files, **spec):
        request = PredictRequest(model_spec={"name": "classifier", **spec})
        request.inputs["image_bytes"].CopyFrom(tf.make_tensor_proto(files, tf.string))
        return self.predictions.Predict(request, timeout=60)

    def http(self, path, body=None, **options):
        """The status and the JSON of a GET or, with a body, a POST to /v1/models/`path`."""
        response = urllib3.request(
            "GET" if body is None else "POST",
            f"{self.rest}/v1/models/{path}",
            body=json.dumps(body) if isinstance(body, dict) else body,
            retries=False,
            timeout=60,
            **options,
        )
        return response.status, response.json()


@contextmanager
def serve(base, max_bytes=MAX_BYTES, sample=None):
    with (
        serving(
            base, host="127.0.0.1", port=0, rest_port=0, max_request_bytes=max_bytes, sample=sample
        ) as at,
        grpc.insecure_channel(at.grpc) as channel,
    ):
        yield Server(*at, PredictionServiceStub(channel), ModelServiceStub(channel))


def b64(file):
    return {"b64": base64.b64encode(file).decode()}
