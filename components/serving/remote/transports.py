"""One request to a signature that takes strings, over gRPC or REST."""

import base64
from collections.abc import Sequence
from urllib.parse import quote

import grpc
import orjson
import urllib3
from grpc import StatusCode

from pixelgate.components.model.answers import Outputs
from pixelgate.components.serving.remote.messages import predict_request, read_outputs
from pixelgate.components.serving.remote.predict_pb2 import PredictRequest, PredictResponse
from pixelgate.components.serving.request_errors import RequestError, code_of


class GrpcTransport:
    def __init__(self, address: str, name: str, timeout: float) -> None:
        self._name, self._timeout = name, timeout
        options = {
            "grpc.enable_http_proxy": 0,  # Images go to the server that was named, and no other.
            "grpc.use_local_subchannel_pool": 1,  # Or it inherits another client's back-off.
            "grpc.initial_reconnect_backoff_ms": 200,
            "grpc.max_reconnect_backoff_ms": 1000,
        }
        self._channel = grpc.insecure_channel(f"dns:///{address}", list(options.items()))
        self._predict = self._channel.unary_unary(
            "/tensorflow.serving.PredictionService/Predict",
            PredictRequest.SerializeToString,
            PredictResponse.FromString,
        )

    def ask(self, signature: str, values: Sequence[bytes]) -> Outputs:
        request = predict_request(self._name, values, signature)
        try:
            response = self._predict(request, timeout=self._timeout)
        except grpc.RpcError as error:
            raise RequestError(error.details(), error.code()) from None
        return read_outputs(response)

    def close(self) -> None:
        self._channel.close()


class RestTransport:
    def __init__(self, url: str, name: str, timeout: float, connections: int) -> None:
        self._url = f"{url.rstrip('/')}/v1/models/{quote(name, safe='')}:predict"
        self._pool = urllib3.PoolManager(
            maxsize=connections,
            timeout=urllib3.Timeout(total=timeout),
            retries=False,
            headers={"Content-Type": "application/json"},
        )

    def ask(self, signature: str, values: Sequence[bytes]) -> Outputs:
        inputs = [{"b64": base64.b64encode(value).decode()} for value in values]
        body = orjson.dumps({"signature_name": signature, "inputs": inputs})
        try:
            response = self._pool.request("POST", self._url, body=body)
        except urllib3.exceptions.HTTPError as error:
            late = isinstance(error, urllib3.exceptions.ReadTimeoutError)
            code = StatusCode.DEADLINE_EXCEEDED if late else StatusCode.UNAVAILABLE
            cause = str(error.__cause__ or "the connection broke, or the port does not speak HTTP")
            raise RequestError(cause, code) from None
        try:
            content = orjson.loads(response.data)
            if response.status != 200:
                raise RequestError(str(content["error"]), code_of(response.status))
            return dict(content["outputs"])
        except (KeyError, TypeError, ValueError):  # A gateway's error page, or another program.
            message = f"HTTP {response.status}, and not an answer of TensorFlow Serving's"
            raise RequestError(message, code_of(response.status)) from None

    def close(self) -> None:
        self._pool.clear()
