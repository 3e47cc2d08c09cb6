"""The sample of requests that `pixelgate serve` can keep."""

import numpy as np
import pytest

from pixelgate import Client
from pixelgate.components.serving.server.sample import RequestSample
from tests.serving.servers import FILES, IMAGES, b64, serve


def offer(sample, start, stop):
    files = [b"\xff\xd8%d" % number for number in range(start, stop)]
    sample.offer({"image_bytes": np.array(files, object)})


def kept(folder):
    return [int(path.read_bytes()[2:]) for path in folder.glob("request-*")]


def test_it_stays_bounded_through_a_restart_and_follows_a_drift(tmp_path):
    (tmp_path / "mine.jpg").write_text("mine")
    offer(RequestSample(tmp_path, 5), 0, 5)
    assert sorted(kept(tmp_path)) == [0, 1, 2, 3, 4]
    (tmp_path / "request-000000.jpg").unlink()
    offer(RequestSample(tmp_path, 5), 5, 2000)
    assert len(kept(tmp_path)) == 5
    assert min(kept(tmp_path)) > 1000  # An older one stays with a chance of 1 in 10**8.
    assert (tmp_path / "mine.jpg").read_text() == "mine"


@pytest.mark.slow
def test_the_server_keeps_only_what_it_answered(published, tmp_path):
    folder = tmp_path / "sample"
    with serve(published.result.model_dir.parent, sample=RequestSample(folder, 10)) as server:
        with Client.connect(server.grpc) as client:
            client.classify(FILES[0])
        assert server.http("classifier:predict", {"inputs": [b64(b"no image")]})[0] == 400
        pixels = {"signature_name": "pixels", "inputs": IMAGES[1:2, ..., None].tolist()}
        assert server.http("classifier:predict", pixels)[0] == 200
        assert [path.read_bytes() for path in sorted(folder.iterdir())] == FILES[:2]

        folder.rename(tmp_path / "moved")
        folder.write_text("in the way")
        assert server.predict(FILES).outputs["label"].string_val
