"""What one writes around a SavedModel by hand: a script, and a server with gRPC and REST.

python -m benchmarks.baselines.plain_serving predict MODEL_DIR FOLDER BATCH_SIZE
python -m benchmarks.baselines.plain_serving serve MODEL_DIR
"""

import asyncio
import base64
import json
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import tensorflow as tf

from benchmarks.baselines.tuner import untuned


def predict(signature: Callable[..., Any], folder: str, batch_size: str) -> None:
    paths = sorted(str(path) for path in Path(folder).rglob("*.*"))
    files = tf.data.Dataset.from_tensor_slices(paths).map(
        lambda path: (path, tf.io.read_file(path))
    )
    for names, contents in untuned(files.batch(int(batch_size)).prefetch(2)):
        outputs = signature(image_bytes=contents)
        columns = names.numpy(), outputs["label"].numpy(), outputs["confidence"].numpy().tolist()
        for name, label, confidence in zip(*columns, strict=True):
            row = {"path": name.decode(), "label": label.decode(), "confidence": confidence}
            print(json.dumps(row))


def serve(signature: Callable[..., Any]) -> None:
    import grpc
    from aiohttp import web
    from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request: Any, context: Any) -> Any:  # noqa: N802
            files = tf.constant(tf.make_ndarray(request.inputs["image_bytes"]))
            response = predict_pb2.PredictResponse()
            for key, values in signature(image_bytes=files).items():
                response.outputs[key].CopyFrom(tf.make_tensor_proto(values.numpy()))
            return response

    def answer(body: bytes) -> dict[str, Any]:
        files = [base64.b64decode(item["b64"]) for item in json.loads(body)["inputs"]]
        outputs = signature(image_bytes=tf.constant(files))
        columns = {key: values.numpy().tolist() for key, values in outputs.items()}
        return {"outputs": columns | {"label": [label.decode() for label in columns["label"]]}}

    async def handle(request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(answer, await request.read()))

    options = [("grpc.max_receive_message_length", 1 << 27)]
    server = grpc.server(ThreadPoolExecutor(8), options=options)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    application = web.Application(client_max_size=1 << 27)
    application.router.add_post("/v1/models/{name}:predict", handle)
    listener = socket.create_server(("127.0.0.1", 0))
    rest = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(json.dumps({"grpc": f"127.0.0.1:{port}", "rest": rest}), flush=True)
    web.run_app(application, sock=listener, print=None)


if __name__ == "__main__":
    _, command, model_dir, *arguments = sys.argv
    model = tf.saved_model.load(model_dir)
    {"predict": predict, "serve": serve}[command](model.signatures["serving_default"], *arguments)
