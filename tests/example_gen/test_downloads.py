"""The named data sets, from a mirror on loopback that holds small stand-ins."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from scipy.io import savemat

from pixelgate import PixelgateError
from pixelgate.components.example_gen.sources import NAMES, named
from tests.example_gen.files import cifar_binary, colour_images, idx_files, write

IMAGES, LABELS = colour_images(2), np.array([1, 2])


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    root = tmp_path / "mirror"
    for name in ("mnist", "fashion-mnist"):
        for prefix in ("train", "t10k"):
            write(root / name, idx_files(prefix, IMAGES[..., 0], LABELS))
    batches = dict.fromkeys(["data_batch_1.bin", "test_batch.bin"], cifar_binary(IMAGES, LABELS))
    shutil.make_archive(root / "cifar10/cifar-10-binary", "gztar", write(tmp_path / "c", batches))
    (root / "svhn").mkdir()
    for split in ("train", "test"):
        savemat(root / f"svhn/{split}_32x32.mat", {"X": np.moveaxis(IMAGES, 0, 3), "y": LABELS})
    for name, home in named.HOMES.items():
        sums = {f: hashlib.sha256((root / name / f).read_bytes()).hexdigest() for f in home.sha256}
        monkeypatch.setitem(named.HOMES, name, home._replace(url="unused", sha256=sums))

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv(named.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv(named.FOLDER_VARIABLE, str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield root
        server.shutdown()


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_name_is_downloaded_once(name, mirror, listed):
    first = [item[:3] for item in listed(name).items]
    shutil.rmtree(mirror / name)
    assert [item[:3] for item in listed(name).items] == first
    classes = ["Trouser", "Pullover"] if name == "fashion-mnist" else ["1", "2"]
    assert {item[1:] for item in first} == {(c, s) for c in classes for s in ("train", "test")}


def test_a_download_that_is_wrong_or_missing_is_not_kept(mirror, listed, tmp_path):
    write(mirror, {"svhn/train_32x32.mat": b"<html>Sign in</html>"})
    with pytest.raises(PixelgateError, match="its checksum is wrong"):
        listed("svhn")
    shutil.rmtree(mirror / "svhn")
    with pytest.raises(PixelgateError, match="404"):
        listed("svhn")
    assert not list(tmp_path.glob("downloads/svhn/*"))
