"""Types the docs' `pixelgate` commands, a page at a time and in order, as a reader would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer

from pixelgate.pipeline.cli import app_with_commands
from tests.kubeflow import api_server
from tests.kubeflow.conftest import no_surroundings  # noqa: F401
from tests.pusher.folders import push
from tests.serving.servers import IMAGES, serve
from tests.support import encode
from tests.test_project import PAGES, WALKTHROUGH, examples

PROGRAMS = Path(sys.executable).parent


def commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    return [line.partition("  #")[0] for line in lines if line.startswith("pixelgate ")]


# The walk-through has folders and a test of its own.
TYPED_PAGES = [page for page in PAGES if commands(page) and page != WALKTHROUGH]


def shell(command):
    """Arguments for subprocess."""
    path = f"{PROGRAMS}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "IMAGE": "registry.example/pixelgate:1"}
    return {"args": ["sh", "-c", command], "env": env, "text": True, "stdout": subprocess.PIPE}


@pytest.fixture
def readers_folder(published, tmp_path, monkeypatch):
    """The files that the pages speak of."""
    monkeypatch.chdir(tmp_path)
    photos = shutil.copytree(published.data, Path("photos"))
    rows = [f"{path},{path.parent.name},here" for path in sorted(photos.rglob("*.png"))]
    Path("labels.csv").write_text("\n".join(["file,species,site", *rows]))
    shutil.make_archive("scans", "zip", shutil.copytree(photos / "one", "holiday"))
    for name, kind in ("new.jpg", "JPEG"), ("rose.jpg", "JPEG"), ("photo.heic", "HEIF"):
        Path(name).write_bytes(encode(IMAGES[0], kind))
    Path("flowers.yaml").write_text(examples("docs/kubeflow.md", "yaml")[0])


@pytest.mark.slow
@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", TYPED_PAGES, ids=lambda page: page.name)
def test_each_command_of_a_page_succeeds(page, published):
    if not any(command.startswith("pixelgate run") for command in commands(page)):
        shutil.copytree(published.workdir, "pixelgate-work")
    if page.name == "workdir.md":
        push(Path("pixelgate-work/serving/classifier"), "second", "third")
    for command in commands(page):
        with ExitStack() as servers:
            if "localhost:8080" in command:
                kubeflow = servers.enter_context(api_server.serving())
                command = command.replace("http://localhost:8080", kubeflow.url)
            if "localhost:8500" in command:
                [model] = Path("pixelgate-work/serving").resolve().iterdir()
                command = command.replace(
                    "localhost:8500", servers.enter_context(serve(model)).grpc
                )
            if command.startswith("pixelgate serve"):
                _serves_until_stopped(command)
            else:
                subprocess.run(**shell(command), check=True, timeout=400)


def _serves_until_stopped(command):
    with subprocess.Popen(**shell(f"exec {command} --port 0 --rest-port 0 --json")) as server:
        try:
            address = json.loads(server.stdout.readline())["rest"]
            subprocess.run(**shell(f"pixelgate predict new.jpg --server {address}"), check=True)
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.slow
@pytest.mark.usefixtures("readers_folder")
def test_the_crontab_line_is_silent_until_a_run_fails():
    [line] = re.findall(r"^0 3 \* \* \* cd \S+ && (.*)", PAGES[0].read_text(), re.MULTILINE)
    job = shell(line.replace(".venv/bin/", ""))
    assert subprocess.run(**job, stderr=subprocess.STDOUT).stdout == ""
    assert Path("pixelgate-work/serving/classifier/1").is_dir()
    shutil.rmtree("photos")
    assert "photos: no such file or folder" in subprocess.run(**job).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_that_a_page_mentions_has_the_options_that_it_is_given(page):
    assert mistakes_in(page.read_text()) == []


def test_an_unknown_command_or_option_is_a_mistake():
    page = "pixelgate trains.\n`pixelgate train --data x`\n```sh\npixelgate status --all\n```"
    assert mistakes_in(page) == ["pixelgate train", "pixelgate status --all"]


def mistakes_in(page):
    """Only code counts: a sentence may start with the project's name too."""
    known = typer.main.get_command(app_with_commands()).commands
    blocks = re.findall(r"```\w*\n(.*?)```", page, re.DOTALL)
    code = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", page, flags=re.DOTALL))
    code = [" ".join(span.split()) for span in code] + blocks
    mistakes = []
    for text in re.findall(r"(?:^|^\$ |-- |bin/)pixelgate ([^#|>\n]+)", "\n".join(code), re.M):
        name, *words = shlex.split(text)
        if name in known:
            options = {option for parameter in known[name].params for option in parameter.opts}
            given = [word.partition("=")[0] for word in words if word.startswith("-")]
            unknown = [option for option in given if option not in {*options, "--help"}]
            mistakes += [f"pixelgate {name} {option}" for option in unknown]
        elif name not in ("--help", "--version"):
            mistakes.append(f"pixelgate {name}")
    return mistakes
