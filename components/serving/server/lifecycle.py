"""Starts and stops the two ports and the watch on the model's folder."""

import asyncio
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import grpc
from aiohttp import web

from pixelgate.components.common.errors import InputError
from pixelgate.components.serving.server.grpc_api import GrpcApi
from pixelgate.components.serving.server.rest_api import RestApi
from pixelgate.components.serving.server.sample import RequestSample
from pixelgate.components.serving.server.watcher import Watcher

_POLL_SECONDS = 0.5
_GRACE_SECONDS = 2
_THREADS = 8


class Addresses(NamedTuple):
    grpc: str
    rest: str


@contextmanager
def serving(
    base: Path,
    *,
    host: str,
    port: int,
    rest_port: int,
    max_request_bytes: int,
    sample: RequestSample | None = None,
) -> Iterator[Addresses]:
    """Serves the versions under `base` from other threads. Port 0 is any free port."""
    with _listen(host, rest_port, "--rest-port") as listener:
        ip, rest_port = listener.getsockname()[:2]
        _listen(ip, port, "--port").close()  # gRPC would not say why it cannot.
        ip = f"[{ip}]" if ":" in ip else ip
        watcher = Watcher(base, sample)
        with (
            _grpc(GrpcApi(watcher, max_request_bytes), f"{ip}:{port}", max_request_bytes) as port,
            _rest(RestApi(watcher, max_request_bytes).application(), listener),
            _repeating(watcher.refresh),
        ):
            yield Addresses(f"{ip}:{port}", f"http://{ip}:{rest_port}")


def _listen(host: str, port: int, flag: str) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. See --host and {flag}."
        ) from None


@contextmanager
def _grpc(api: GrpcApi, address: str, max_request_bytes: int) -> Iterator[int]:
    options = {
        "grpc.max_receive_message_length": max_request_bytes,
        "grpc.so_reuseport": 0,  # Or a second server would silently take half of the requests.
    }
    with ThreadPoolExecutor(_THREADS) as threads:
        server = grpc.server(threads, options=list(options.items()))
        api.add_to(server)
        port = server.add_insecure_port(address)
        server.start()
        try:
            yield port
        finally:
            server.stop(_GRACE_SECONDS).wait()


@contextmanager
def _rest(application: web.Application, listener: socket.socket) -> Iterator[None]:
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=_GRACE_SECONDS)
    loop = asyncio.new_event_loop()
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener).start())
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def _repeating(action: Callable[[], None]) -> Iterator[None]:
    stopped = Event()

    def repeat() -> None:
        while not stopped.wait(_POLL_SECONDS):
            action()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
