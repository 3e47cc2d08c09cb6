"""Runs the examples of docs/serving.md."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.kubernetes import MANIFESTS, render
from tests.serving.servers import IMAGES
from tests.support import encode

pytestmark = pytest.mark.slow

TEXT = (Path(__file__).parents[2] / "docs/serving.md").read_text()
PHOTO = encode(IMAGES[0], "JPEG")


def examples(language, server=None):
    text = TEXT
    if server:
        text = text.replace("localhost:8500", server.grpc)
        text = text.replace("http://localhost:8501", server.rest)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def label(model, tmp_path, monkeypatch):
    """The answer for photo.jpg, which is in the current folder and in `holiday`."""
    monkeypatch.chdir(tmp_path)
    Path("holiday").mkdir()
    for path in "photo.jpg", "holiday/photo.jpg":
        Path(path).write_bytes(PHOTO)
    return model.answer([PHOTO])[0][0]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_curl_examples(server, label):
    predicted, classified, status = (
        json.loads(subprocess.check_output(["sh", "-c", example]))
        for example in examples("sh", server)
        if "curl" in example
    )
    assert predicted["predictions"][0]["label"] == label
    assert max(classified["results"][0], key=lambda pair: pair[1])[0] == label
    assert status["model_version_status"][0]["state"] == "AVAILABLE"


def test_the_python_examples(server, label, capsys):
    for example in examples("python", server):
        exec(example, {})
    assert re.fullmatch(
        rf"{label}\nholiday/photo.jpg {label} \d+%\n{label} 1\n", capsys.readouterr().out
    )


def test_the_kustomization(tmp_path):
    shutil.copytree(MANIFESTS, tmp_path / "manifests")
    (tmp_path / "kustomization.yaml").write_text(*examples("yaml"))
    rendered = render(tmp_path)
    for part in "value: flowers", "MODEL_BASE_PATH", "nvidia.com/gpu", "--enable_batching":
        assert part in rendered


def test_docker_runs_the_image_of_the_manifests():
    [image] = re.findall(r"tensorflow/serving:\S+", TEXT)
    assert f"image: {image}\n" in (MANIFESTS / "serving/base/deployment.yaml").read_text()
