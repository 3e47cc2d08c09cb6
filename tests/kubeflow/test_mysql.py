"""ML Metadata on a real MariaDB, with the rights that the manifests' server gives its user."""

import getpass
import logging
import shutil
import socket
import subprocess
import time

import pymysql
import pytest
from ml_metadata import MetadataStore

from pixelgate import PixelgateError
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import list_versions
from pixelgate.pipeline.kubeflow import mysql
from pixelgate.pipeline.workdir.layout import Workdir
from tests.kubeflow.support import STEPS, Pods, settings_for
from tests.support import write_folders

pytestmark = pytest.mark.slow

PASSWORD = "it's-a-$ecret"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    if not shutil.which("mariadbd"):
        pytest.skip("mariadbd is not on PATH; see .ci/setup/mysql.sh")
    root = tmp_path_factory.mktemp("mysql")
    common = ["--no-defaults", f"--datadir={root}/data", f"--user={getpass.getuser()}"]
    subprocess.run(["mariadb-install-db", *common, "--skip-test-db"], check=True)
    (root / "init.sql").write_text(
        "CREATE DATABASE pixelgate CHARACTER SET utf8mb4;\n"
        f'GRANT ALL ON pixelgate.* TO steps IDENTIFIED BY "{PASSWORD}";\n'
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = [f"--port={port}", f"--socket={root}/socket", f"--init-file={root}/init.sql"]
    log = root / "server.log"
    log.touch()
    command = ["mariadbd", *common, *flags, "--bind-address=127.0.0.1", f"--log-error={log}"]
    with subprocess.Popen(command) as server:
        try:
            deadline = time.monotonic() + 120
            while "ready for connections" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield port
        finally:
            server.kill()


@pytest.fixture
def server(port, monkeypatch):
    monkeypatch.setenv(mysql.USER, "steps")
    monkeypatch.setenv(mysql.PASSWORD, PASSWORD)
    return "kubeflow.mysql.host=127.0.0.1", f"kubeflow.mysql.port={port}"


def test_overlapping_runs_never_publish_on_a_stale_verdict(server, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    classes = ("zéro", "一", "two 🙂")
    data, workdir = write_folders(tmp_path / "data", classes), tmp_path / "work"
    options = (*server, "retention.artifacts=1")  # The first run's clean-up must spare the second.
    first, second = (Pods(f"run-{n}", data, workdir, *options, f"train.seed={n}") for n in (1, 2))
    for step in STEPS[:-1]:
        first.launch(step)
        assert second.launch(step)[step].cached == (step in ("ExampleGen", "Transform"))
    first.launch("Pusher")
    assert sorted(first.result.classes) == sorted(classes)
    second.launch("Pusher")
    late = second.result
    assert late.outcome == "rejected" and "served version changed" in late.reason

    [version] = list_versions(workdir / "serving/classifier")
    assert ModelInfo.read(version.path).settings["train"]["seed"] == 1
    store = MetadataStore(mysql.connect(settings_for(*server).config.kubeflow.mysql))
    assert {"run-1", "run-2"} <= {run.name for run in store.get_contexts_by_type("pipeline_run")}
    files = list(filter(lambda path: path.is_file(), workdir.rglob("*")))
    assert not any(path.suffix == ".sqlite" for path in files)
    assert not any(b"$ecret" in path.read_bytes() for path in files)
    assert "$ecret" not in caplog.text


def test_the_database_stays_level_and_the_cache_still_hits(server, port, tmp_path):
    def rows():
        login = {"user": "steps", "password": PASSWORD, "database": "pixelgate"}
        with pymysql.connect(host="127.0.0.1", port=port, **login) as database:
            cursor = database.cursor()
            cursor.execute("SHOW TABLES")
            return {name: cursor.execute(f"SELECT 1 FROM {name}") for (name,) in cursor.fetchall()}

    data, counts = write_folders(tmp_path / "data"), []
    Pods("neighbours", data, tmp_path / "work", *server, "name=other").launch("ExampleGen")
    for night in range(5):
        options = ("name=level", "retention.runs=2", f"retention.versions={night + 2}")
        steps = Pods(f"night-{night}", data, tmp_path / "work", *server, *options).launch(*STEPS)
        assert steps["Trainer"].cached == (night > 0)
        counts.append(rows())
    assert counts[2] == counts[3] == counts[4]
    store = MetadataStore(mysql.connect(settings_for(*server).config.kubeflow.mysql))
    runs = {run.name for run in store.get_contexts_by_type("pipeline_run")}
    assert {name for name in runs if name.startswith("n")} == {"neighbours", "night-3", "night-4"}


def test_a_step_waits_while_another_runs_step_works(server, tmp_path):
    run = Pods("waiting", write_folders(tmp_path / "data"), tmp_path / "work", *server)
    workdir = Workdir(tmp_path / "work", "classifier")
    workdir.create()
    with workdir.locked():
        process = run.start("ExampleGen", stderr=subprocess.PIPE, text=True)
        assert any("waiting" in line for line in process.stderr)
        assert not workdir.artifacts.exists()
    output = process.communicate()[1]
    assert process.returncode == 0 and "180 images" in output


def test_a_wrong_password_names_the_secret_and_not_itself(server, monkeypatch):
    monkeypatch.setenv(mysql.PASSWORD, "mistyped")
    with pytest.raises(PixelgateError, match="password in the Secret pixelgate-mysql") as caught:
        mysql.connect(settings_for(*server).config.kubeflow.mysql)
    assert "mistyped" not in str(caught.value)
