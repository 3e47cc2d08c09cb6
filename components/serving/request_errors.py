"""How a request fails, in the terms of TensorFlow Serving's two APIs."""

from grpc import StatusCode

_LONGEST_MESSAGE = 1024  # gRPC drops a status that outgrows its headers.
_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
_CODES = {status: code for code, status in _HTTP_STATUS.items()} | {
    # What gateways in front of a server say.
    413: StatusCode.RESOURCE_EXHAUSTED,
    429: StatusCode.UNAVAILABLE,
    502: StatusCode.UNAVAILABLE,
}


class RequestError(Exception):
    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        cut = message.encode(errors="replace")[:_LONGEST_MESSAGE]
        super().__init__(cut.decode(errors="ignore"))
        self.code, self.http_status = code, _HTTP_STATUS.get(code, 500)


class TooLargeError(RequestError):
    def __init__(self, limit: str) -> None:
        super().__init__(f"A request may hold at most {limit}", StatusCode.RESOURCE_EXHAUSTED)
        self.http_status = 413  # Serving has no limit. Its 429 for this code invites a retry.


def code_of(http_status: int) -> StatusCode:
    return _CODES.get(http_status, StatusCode.UNKNOWN)
