"""Serving's REST API, and the page on which a person can try the model."""

import asyncio
import re
from importlib.resources import files

import jinja2
import orjson
from aiohttp import web
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from grpc import StatusCode
from tensorflow_serving.apis.model_pb2 import ModelSpec

from pixelgate.components.common.progress import log
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.transcode import transcode
from pixelgate.components.serving.prediction import Prediction
from pixelgate.components.serving.request_errors import RequestError
from pixelgate.components.serving.server import json_forms
from pixelgate.components.serving.server.json_forms import Json
from pixelgate.components.serving.server.servable import check_size, with_context
from pixelgate.components.serving.server.watcher import Watcher

_TIMEOUT_SECONDS = 30  # Serving's default
_CLASSES_SHOWN = 5
_PATH = re.compile(
    r"/v1/models/(?P<name>[\w.-]+)"
    r"(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[\w.-]+))?"
    r"(?P<action>|/metadata|:predict|:classify|:regress)",
)


class RestApi:
    def __init__(self, watcher: Watcher, max_request_bytes: int) -> None:
        self._watcher, self._max_bytes = watcher, max_request_bytes

    def application(self) -> web.Application:
        template = files(__package__).joinpath("page.html").read_text("utf-8")
        page = jinja2.Template(template, autoescape=True).render(
            name=self._watcher.name, max_bytes=self._max_bytes, patience_seconds=_TIMEOUT_SECONDS
        )

        async def show_page(_: web.Request) -> web.Response:
            return web.Response(text=page, content_type="text/html")

        application = web.Application()
        application.router.add_get("/", show_page)
        application.router.add_route("*", "/{path:.*}", self._handle)
        return application

    async def _handle(self, request: web.Request) -> web.Response:
        try:
            body = await self._read(request)
            status, answer = 200, await asyncio.to_thread(self._answer, request, body)
        except RequestError as error:
            status, answer = error.http_status, {"error": str(error)}
        except Exception as error:  # Clients expect JSON, whatever happened.
            log.warning("%s %s failed: %r", request.method, request.path, error)
            status, answer = 500, {"error": f"Internal error: {type(error).__name__}"}
        text = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
        return web.Response(body=text, status=status, content_type="application/json")

    async def _read(self, request: web.Request) -> bytes:
        check_size(request.content_length or 0, self._max_bytes)
        body = bytearray()
        try:
            async for block in request.content.iter_any():
                check_size(len(body) + len(block), self._max_bytes)
                body += block
        except (web.RequestPayloadError, ConnectionError):
            raise RequestError(
                "The body is cut off, or is not encoded as its headers say"
            ) from None
        return bytes(body)

    def _answer(self, request: web.Request, body: bytes) -> Json:
        if (request.method, request.path) == ("POST", "/try"):
            return self._try(body)
        if path := _PATH.fullmatch(request.path):
            version = {"value": int(path["version"])} if path["version"] else None
            spec = ModelSpec(name=path["name"], version=version, version_label=path["label"])
            match request.method, path["action"]:
                case "GET", "":
                    return _to_json(self._watcher.status(spec))
                case "GET", "/metadata":
                    return self._metadata(spec)
                case "POST", ":predict":
                    return self._predict(spec, body)
                case "POST", ":classify":
                    return self._classify(spec, body)
                case "POST", ":regress":
                    raise RequestError(f"{self._watcher.find(spec).name} is not a regression model")
        code = (
            StatusCode.INVALID_ARGUMENT if request.path.startswith("/v1/") else StatusCode.NOT_FOUND
        )
        raise RequestError(f"Malformed request: {request.method} {request.path}", code)

    def _metadata(self, spec: ModelSpec) -> Json:
        servable = self._watcher.find(spec)
        return {
            "model_spec": _to_json(servable.spec()),
            "metadata": {"signature_def": _to_json(servable.signatures)},
        }

    def _predict(self, spec: ModelSpec, body: bytes) -> Json:
        signature, request = json_forms.parse(body)
        servable = self._watcher.find(spec)
        inputs = json_forms.read_inputs(request, servable.signature(signature))
        outputs = servable.predict(signature, inputs, _TIMEOUT_SECONDS)
        return json_forms.write_outputs(request, outputs)

    def _classify(self, spec: ModelSpec, body: bytes) -> Json:
        signature, request = json_forms.parse(body)
        examples = with_context(*json_forms.read_examples(request), self._max_bytes)
        return {"results": self._watcher.find(spec).classify(signature, examples, _TIMEOUT_SECONDS)}

    def _try(self, file: bytes) -> Json:
        """The page's own request: one file, in any format that `predict` reads."""
        servable = self._watcher.find(ModelSpec(name=self._watcher.name))
        try:
            prediction = Prediction.of("", servable.answer(transcode(file)))
        except UnreadableImageError as error:
            raise RequestError(str(error)) from None
        return {
            "version": servable.number,
            "classes": prediction.top(_CLASSES_SHOWN),
            "unfamiliar": prediction.unfamiliar,
        }


def _to_json(message: Message) -> Json:
    # With defaults, and the fields' own names. By position: protobuf 5 renamed the first switch.
    return MessageToDict(message, True, True)
