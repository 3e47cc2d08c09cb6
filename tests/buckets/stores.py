"""Real object stores on loopback, and a proxy in front that counts requests and can die."""

import json
import os
import shutil
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.kubernetes import free_ports, running

KEY, SECRET = "dummy-key", "dummy-secret"


@contextmanager
def seaweedfs(root):
    """Yields the port of its S3 API."""
    if not shutil.which("weed"):
        pytest.skip("weed is not on PATH; see .ci/setup/stores.sh")
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (root / "s3.json").write_text(json.dumps({"identities": [identity]}))
    listeners = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(listeners, free_ports(len(listeners)), strict=True))
    command = [
        *("weed", "server", "-s3", f"-dir={root}", f"-s3.config={root}/s3.json"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *(f"-filer.localSocket={root}/filer", f"-s3.localSocket={root}/s3"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=200", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    with running(command, root) as process:
        _wait_for(ports["s3.port"], process)
        yield ports["s3.port"]


@contextmanager
def gcs_emulator(root):
    """Yields the port of its JSON API, which has a bucket called `bucket`."""
    if not shutil.which("gcp-storage-emulator"):
        pytest.skip("gcp-storage-emulator is not on PATH; see .ci/setup/stores.sh")
    [port] = free_ports(1)
    command = [
        *("gcp-storage-emulator", f"--data-dir={root}", "start", "--in-memory", "--quiet"),
        *("--host=127.0.0.1", f"--port={port}", "--default-bucket=bucket"),
    ]
    with running(command, root) as process:
        _wait_for(port, process)
        yield port


def _wait_for(port, process):
    deadline = time.monotonic() + 180
    while True:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)


def aim_clients(monkeypatch, port):
    """At this port and nowhere else, whatever credentials the machine has."""
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "GOOGLE_", "FSSPEC_")):
            monkeypatch.delenv(name)
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{port}",
        "NO_GCE_CHECK": "true",
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        proxy, request = self.server, f"{self.command} {self.path}"
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        proxy.is_dead = proxy.is_dead or proxy.dies_at(request)
        if proxy.is_dead:
            self.close_connection = True
            return
        proxy.requests.append(request)
        store = HTTPConnection("127.0.0.1", proxy.store_port)
        store.request(self.command, self.path, body, dict(self.headers))
        reply = store.getresponse()
        content = reply.read()
        store.close()
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("transfer-encoding", "content-length"):
                self.send_header(name, value)
        self.send_header("content-length", reply.getheader("content-length", str(len(content))))
        self.end_headers()
        self.wfile.write(content)

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET  # noqa: N815


class Proxy(ThreadingHTTPServer):
    """From the first request for which `dies_at` is true, it hangs up on every one."""

    request_queue_size = 64

    def __init__(self, store_port):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.store_port = store_port
        self.revive()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def revive(self):
        self.requests, self.is_dead, self.dies_at = [], False, lambda request: False

    def fetched(self):
        """The objects that were downloaded since the last call."""
        requests, self.requests = self.requests, []
        return sorted(each[4:] for each in requests if each.startswith("GET") and "?" not in each)
