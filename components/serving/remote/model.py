"""A model behind a server: its address, retries, and whose fault an error is."""

import re
import time
from collections.abc import Sequence

from grpc import StatusCode

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.images.bad_images import unreadable
from pixelgate.components.images.blank import blank_png
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.answers import Answer, Outputs, read_answers
from pixelgate.components.serving.options import DEFAULT_NAME
from pixelgate.components.serving.remote.class_names import ClassNames
from pixelgate.components.serving.remote.messages import as_example
from pixelgate.components.serving.remote.transports import GrpcTransport, RestTransport
from pixelgate.components.serving.request_errors import RequestError

Transport = GrpcTransport | RestTransport

_HOST, _PORT = r"(?:[\w.-]+|\[[0-9a-f:.]+\])", r":[0-9]{1,5}"
_URL = re.compile(rf"(https?://{_HOST}(?:{_PORT})?(?:/\S*?)??)(?:/v1/models/([\w.-]+))?", re.I)
_SECONDS_BEFORE_RETRIES = (0.1, 0.5, 1.5, 3)
_FEWEST_IN_A_REQUEST = 8
_SECONDS_FOR_A_REQUEST = 5


class RemoteModel:
    def __init__(self, server: str, name: str | None, timeout: float, connections: int) -> None:
        url = _URL.fullmatch(server)
        if not url and not re.fullmatch(_HOST + _PORT, server, re.I):
            raise InputError(f"The server must be HOST:PORT or http://HOST:PORT, not '{server}'.")
        self._server, self._timeout = server, timeout
        self._name = name or (url and url[2]) or DEFAULT_NAME
        rest = RestTransport(
            url[1] if url else f"http://{server}", self._name, timeout, connections
        )
        grpc = [] if url else [GrpcTransport(server, self._name, timeout)]
        self._transport = self._connect([*grpc, rest])
        self._class_names = ClassNames(self._ask_for_classes)
        self._most_in_a_request = _FEWEST_IN_A_REQUEST

    def answer(self, files: Sequence[bytes]) -> list[Answer]:
        """Serving gives a REST request 30 s, which a whole batch of photos can take on a CPU."""
        answers: list[Answer] = []
        while part := files[len(answers) : len(answers) + self._most_in_a_request]:
            started = time.monotonic()
            answers += self._answer_or_blame(part)
            speed = len(part) / (time.monotonic() - started)
            self._most_in_a_request = max(_FEWEST_IN_A_REQUEST, int(speed * _SECONDS_FOR_A_REQUEST))
        return answers

    def close(self) -> None:
        self._transport.close()

    def _answer_or_blame(self, files: Sequence[bytes]) -> list[Answer]:
        try:
            return self._answer_with_retries(files)
        except RequestError as error:
            if error.code == StatusCode.INVALID_ARGUMENT:
                raise unreadable(str(error)) from None
            if error.code == StatusCode.RESOURCE_EXHAUSTED:
                raise UnreadableImageError(f"too large for the server: {error}") from None
            raise self._explain(error) from None

    def _connect(self, transports: Sequence[Transport]) -> Transport:
        """The one that the port speaks. Once a good image is answered, a refusal is an image's."""
        for transport in transports:
            try:
                transport.ask("serving_default", [blank_png()])
                return transport
            except RequestError as error:
                transport.close()
                failure = error
                if error.code != StatusCode.UNAVAILABLE:
                    break
        raise self._explain(failure)

    def _answer_with_retries(self, files: Sequence[bytes]) -> list[Answer]:
        """Outlasts a replica that restarts, a queue that is full, or a change of version."""
        for seconds in _SECONDS_BEFORE_RETRIES:
            try:
                return self._answer_once(files)
            except RequestError as error:
                if error.code != StatusCode.UNAVAILABLE:
                    raise
            time.sleep(seconds)
        return self._answer_once(files)

    def _answer_once(self, files: Sequence[bytes]) -> list[Answer]:
        outputs = self._transport.ask("serving_default", files)
        _require(outputs, "label", "confidence", "probabilities")
        classes = self._class_names.of(outputs)
        if classes is None:
            raise RequestError("its classes keep changing", StatusCode.UNAVAILABLE)
        return read_answers(outputs, classes)

    def _ask_for_classes(self) -> list[str]:
        outputs = self._transport.ask("classify", [as_example(blank_png())])
        _require(outputs, "classes")
        return list(outputs["classes"][0])

    def _explain(self, error: RequestError) -> PixelgateError:
        match error.code:
            case StatusCode.NOT_FOUND:
                return InputError(
                    f"{self._server} has no model named {self._name}. See --name. ({error})"
                )
            case StatusCode.DEADLINE_EXCEEDED:
                return PixelgateError(
                    f"{self._server} gave no answer in {self._timeout:g} s, or gave up sooner."
                )
            case StatusCode.UNAVAILABLE:
                return PixelgateError(f"Cannot reach {self._server}: {error}")
        return PixelgateError(f"{self._server} cannot classify with {self._name}: {error}")


def _require(outputs: Outputs, *keys: str) -> None:
    if missing := [key for key in keys if key not in outputs]:
        raise RequestError(f"its answer lacks {', '.join(missing)}", StatusCode.UNKNOWN)
