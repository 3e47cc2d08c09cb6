"""`status` and `rollback`, and a model's life, through the command line."""

import json
import os
import shutil
import subprocess

import pytest

from pixelgate.pipeline.workdir.history import RunRecord
from pixelgate.pipeline.workdir.layout import Workdir
from tests.pusher.folders import push
from tests.support import QUICK, cli, command, json_lines, write_folders


def status(workdir):
    return json.loads(cli("status", "--workdir", workdir, "--json").stdout)


def test_status_shows_a_real_run_without_the_heavy_imports(published):
    done = cli("status", "--workdir", published.workdir, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "Version 1 of classifier is served" in done.stdout
    assert published.result.reason in done.stdout
    assert str(published.result.report) in done.stdout
    assert "pydantic" in done.stderr
    assert not any(name in done.stderr for name in ("tensorflow", "scipy", "jinja2"))


def test_rollback_shows_in_status(tmp_path):
    push(tmp_path / "serving/m", "a", "b")
    done = cli("rollback", f"--workdir=~/{tmp_path.name}", env={"HOME": str(tmp_path.parent)})
    assert "The model of version 1 is served again, as version 3." in done.stderr
    rows = [(row["version"], row["state"], row["restores"]) for row in status(tmp_path)["versions"]]
    assert rows == [(3, "served", 1), (2, "rolled back", None), (1, "kept", None)]
    assert cli("rollback", "--workdir", tmp_path).returncode == 2


def test_status_explains_why_nothing_is_served(tmp_path):
    assert cli("status", "--workdir", tmp_path).returncode == 2
    workdir = Workdir(tmp_path, "m")
    workdir.create()
    RunRecord(outcome="failed", reason="[red]\x1b[2J", version=None).write(workdir.reports / "1")
    shown = cli("status", "--workdir", tmp_path).stdout
    assert "No version of m is served." in shown
    assert "[red]\\x1b[2J" in shown


@pytest.mark.slow
def test_bad_models_are_kept_out_and_a_rollback_sticks(published, workdir_copy, tmp_path):
    def run(data, *settings):
        flags = [word for setting in (*QUICK, *settings) for word in ("--set", setting)]
        done = cli("run", "--data", data, "--workdir", workdir_copy, "--json", *flags)
        result = json.loads(done.stdout)
        return done.returncode, result["version"], result["reason"]

    def answers():
        done = cli("predict", published.data / "one", "--workdir", workdir_copy, "--json")
        return json_lines(done.stdout)

    first = answers()
    larger = write_folders(tmp_path / "larger", per_class=100)
    changes = ("images.size=12", "model.name=mlp", "gate.margin=10%")
    assert run(larger, *changes)[:2] == (0, 2)
    assert answers() != first

    shuffled = shutil.copytree(larger, tmp_path / "shuffled")
    for number, image in enumerate(sorted(shuffled.glob("*/*"))):
        image.rename(shuffled / published.result.classes[number % 3] / image.name)
    unsynced = shutil.copytree(larger, tmp_path / "unsynced", ignore=lambda *_: ["two"])
    for data, objection in [(shuffled, "went from"), (shuffled, "went from"), (unsynced, "'two'")]:
        exit_code, version, reason = run(data, "model.name=mlp")
        assert (exit_code, version) == (3, 2)
        assert objection in reason

    assert cli("rollback", "--workdir", workdir_copy).returncode == 0
    assert run(larger, *changes) == (3, 3, "This is the model of version 2, which was rolled back.")
    assert answers() == first
    outcomes = [run["outcome"] for run in status(workdir_copy)["runs"]]
    assert outcomes == ["rejected"] * 4 + ["pushed"] * 2


def test_status_ends_quietly_when_its_reader_has_left(tmp_path):
    push(tmp_path / "serving/m", "a")
    reader, writer = os.pipe()
    os.close(reader)
    arguments = command("status", "--workdir", tmp_path)
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")
