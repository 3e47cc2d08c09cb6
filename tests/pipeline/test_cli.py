"""`pixelgate run`, as a user types it."""

import json
import subprocess
import sys

import pytest

from pixelgate.components import STEPS
from tests.support import QUICK, cli, write_folders


def test_run_keeps_stdout_for_json_and_noise_for_the_log(published, tmp_path):
    done = cli("run", "--data", published.data, "--set", *QUICK, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["model_dir"] == str(tmp_path / "pixelgate-work/serving/classifier/1")
    assert list(result["seconds"]) == [step.name for step in STEPS]
    assert "small-cnn" in done.stderr
    assert "pixelgate predict IMAGE" in done.stderr
    assert "tensorflow/" not in done.stderr
    assert "\x1b" not in done.stderr
    (log,) = tmp_path.glob("pixelgate-work/pipelines/classifier/logs/*.log")
    assert "published version 1" in log.read_text()


def test_a_rejection_exits_with_three(published, workdir_copy):
    settings = ["--set", "train.learning_rate=1e-9", "--set", "train.max_steps=1"]
    done = cli("run", "--data", published.data, "--workdir", workdir_copy, *settings)
    assert done.returncode == 3
    assert "Rejected. Version 1 of classifier is still served." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "digits", "--set", "train.epocs=1"], "Did you mean train.epochs?"),
        (["--data=digits", "--set=tracking.mlflow_uri=http://me:pw@127.0.0.1:1"], "a password"),
        (["--data", "nowhere"], "nowhere: no such file or folder"),
        (["--data", "empty"], "no images in"),
        (["--data", "single"], "one class"),
        (["mnist-fats"], "mnist-fast"),
        ([], "--data"),
        (["--data", ""], "--data is empty"),
    ],
)
def test_bad_input_gets_one_message_and_exits_with_two(arguments, message, tmp_path):
    (tmp_path / "empty").mkdir()
    write_folders(tmp_path / "single", ["only"], per_class=5)
    done = cli("run", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--set", "nope=1"]])
def test_help_and_configuration_errors_do_not_load_tensorflow(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "pixelgate", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "pydantic" in imports
    assert "tensorflow" not in imports
