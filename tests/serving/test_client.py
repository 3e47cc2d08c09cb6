import json
import pickle
import shutil
import socket
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from pixelgate import Client, InputError, PixelgateError
from pixelgate.components.serving.remote import model as remote_model
from pixelgate.components.serving.remote.transports import RestTransport
from tests.serving.servers import FILES, IMAGES, MAX_BYTES
from tests.support import CLASSES, encode


def over_network(way):
    return pytest.param(way, marks=pytest.mark.slow)


@pytest.fixture(scope="module", params=["local", *map(over_network, ["grpc", "url", "rest port"])])
def client(request, published):
    if request.param == "local":
        opened = Client.load(published.result.model_dir.parent)
    else:
        server = request.getfixturevalue("server")
        addresses = {
            "grpc": server.grpc,
            "url": f"{server.rest}/v1/models/classifier",
            "rest port": server.rest.removeprefix("http://"),
        }
        opened = Client.connect(addresses[request.param])
    with opened:
        yield opened


@pytest.mark.parametrize("batch_size", [1, 4, 64])
def test_each_file_gets_its_own_answer_or_error_in_order(client, expected, tmp_path, batch_size):
    kinds = ["PNG", "TIFF", "BMP", "GIF", "WEBP", "PNG"]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for index, kind in enumerate(kinds):
            archive.writestr(f"{index}.{kind}", encode(IMAGES[index], kind, lossless=True))
            archive.writestr(f"{index}-bad.png", FILES[0][:60] if index % 2 else b"hello")
    *found, missing = client.predict([tmp_path / "all.zip", "missing.png"], batch_size=batch_size)
    good, bad = found[::2], found[1::2]
    assert good[1].path == f"{tmp_path}/all.zip/1.TIFF"
    assert [answer.label for answer in good] == expected["label"].astype(str).tolist()
    np.testing.assert_allclose([a.confidence for a in good], expected["confidence"], atol=1e-5)
    assert [answer.error for answer in bad] == ["not an image", "damaged or cut-off image data"] * 3
    assert missing == ("missing.png", None, None, "no such file or directory")


def test_one_image_by_path_or_content(client, expected, tmp_path):
    (path := tmp_path / "digit.png").write_bytes(FILES[0])
    assert [client.classify(path)] == list(client.predict(str(path)))
    assert client.classify(FILES[0]).label == expected["label"][0].decode()
    with pytest.raises(InputError, match="larger than 250 megapixels"):
        client.classify(encode(np.zeros((16_000, 16_000), bool)))


def test_a_prediction_has_every_class_by_name_and_still_unpacks_into_four(client, expected):
    prediction = pickle.loads(pickle.dumps(client.classify(FILES[0])))
    _, label, confidence, _ = prediction
    by_name = dict(zip(sorted(CLASSES), expected["probabilities"][0], strict=True))
    assert prediction.probabilities == pytest.approx(by_name, abs=1e-5)
    assert prediction.unfamiliar is bool(expected["unfamiliar"][0])
    first, second = prediction.top(2)
    assert first == (label, confidence)
    assert second[0] == sorted(by_name, key=by_name.get)[-2]


def test_loading_passes_over_a_broken_version(workdir_copy, expected):
    base = workdir_copy / "serving/classifier"
    shutil.copytree(base / "1", base / "2", ignore=shutil.ignore_patterns("variables.data*"))
    with Client.load(base) as client:
        assert client.classify(FILES[0]).label == expected["label"][0].decode()
    with pytest.raises(PixelgateError, match="2 does not load"):
        Client.load(base / "2")


@pytest.mark.slow
@pytest.mark.parametrize("api", ["grpc", "rest"])
def test_a_batch_that_is_too_large_for_the_server_is_split(server, tmp_path, api):
    for name, share in [("a", 0.6), ("b", 0.6), ("c", 1.1)]:
        (tmp_path / f"{name}.png").write_bytes(FILES[0] + bytes(int(share * MAX_BYTES)))
    with Client.connect(getattr(server, api)) as client:
        first, second, third = client.predict(tmp_path)
    assert first.label == second.label is not None
    assert "too large for the server" in third.error


@pytest.mark.slow
@pytest.mark.parametrize("api", ["grpc", "rest"])
def test_a_wrong_name_fails_at_once(server, api):
    with pytest.raises(InputError, match="no model named other"):
        Client.connect(getattr(server, api), "other")


@pytest.mark.parametrize("server", ["", "localhost", "8500", "ftp://127.0.0.1:1", "a b:1"])
def test_an_address_needs_a_host_and_a_port(server):
    with pytest.raises(InputError, match="HOST:PORT"):
        Client.connect(server)


@pytest.mark.parametrize("scheme", ["", "http://"])
def test_a_server_that_is_down_or_silent(scheme):
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{own.getsockname()[1]}"
        with pytest.raises(PixelgateError, match=r"Cannot reach .*refused"):
            Client.connect(address)
        own.listen()
        with pytest.raises(PixelgateError, match=r"no answer in 0\.2 s"):
            Client.connect(address, timeout=0.2)


@contextmanager
def gateway(*replies):
    """The URL of a server that gives these (status, body), one for each request."""
    remaining = list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = remaining.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}"
        finally:
            mock.shutdown()


def test_another_program_on_the_port():
    with gateway((200, b"<html>")) as url, pytest.raises(PixelgateError, match="not an answer"):
        Client.connect(url)


def answer(label, *probabilities):
    outputs = {"label": [label], "confidence": [max(probabilities)]}
    return 200, json.dumps({"outputs": outputs | {"probabilities": [probabilities]}}).encode()


def classes(*names):
    return 200, json.dumps({"outputs": {"classes": [names]}}).encode()


def test_an_unavailable_server_is_asked_again_but_a_failing_one_is_not():
    good = answer("rose", 0.4, 0.6)
    busy = [(502, b"<html>"), (503, b'{"error": "busy"}')]
    replies = [good, *busy, good, classes("lily", "rose"), (500, b'{"error": "no"}')]
    with gateway(*replies) as url, Client.connect(url) as client:
        assert client.classify(FILES[0]).label == "rose"
        with pytest.raises(PixelgateError, match="cannot classify with classifier: no"):
            client.classify(FILES[0])


@pytest.mark.parametrize(("patience", "sizes"), [(0, [8, 8, 4]), (3600, [8, 12])])
def test_a_slow_server_gets_a_batch_in_parts(patience, sizes, tmp_path, monkeypatch):
    def answers(count):
        outputs = {"label": ["rose"], "confidence": [0.6], "probabilities": [[0.4, 0.6]]}
        return 200, json.dumps({"outputs": {k: v * count for k, v in outputs.items()}}).encode()

    monkeypatch.setattr(remote_model, "_SECONDS_FOR_A_REQUEST", patience)
    for number in range(20):
        (tmp_path / f"{number}.png").write_bytes(FILES[0])
    first, *others = map(answers, sizes)
    replies = [answers(1), first, classes("lily", "rose"), *others]
    asked, ask = [], RestTransport.ask

    def counting(transport, signature, files):
        asked.append(len(files))
        return ask(transport, signature, files)

    monkeypatch.setattr(RestTransport, "ask", counting)
    with gateway(*replies) as url, Client.connect(url) as client:
        assert [each.label for each in client.predict(tmp_path)] == ["rose"] * 20
    assert [size for size in asked if size > 1] == sizes


def test_a_change_of_classes_between_two_requests_misnames_nothing():
    old, new = answer("rose", 0.4, 0.6), answer("rose", 0.7, 0.3)
    replies = [old, old, classes("rose", "tulip"), new, classes("rose", "tulip")]
    with gateway(*replies) as url, Client.connect(url) as client:
        assert client.classify(FILES[0]).probabilities == {"rose": 0.7, "tulip": 0.3}
