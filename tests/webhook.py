"""A webhook on loopback, which PIXELGATE_NOTIFY names."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

SECRET = "s3cret-path"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.alerts.append(json.loads(body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def webhook(monkeypatch):
    """Its `alerts` each have a title, a message and a type. It answers with its `status`."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.alerts, server.status = [], 200
        server.url = f"json://127.0.0.1:{server.server_port}/{SECRET}"
        monkeypatch.setenv("PIXELGATE_NOTIFY", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
