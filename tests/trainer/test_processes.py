"""Training that needs processes of its own: to be killed, or for devices and workers."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from pixelgate.components.trainer.local_cluster import run_workers
from tests.support import cli, command
from tests.trainer.jobs import (
    RANDOM,
    SUBCLASSED,
    checkpoint_files,
    history,
    last_weights,
    train,
    wait_for_checkpoint,
    weights,
)

pytestmark = pytest.mark.slow

CHECKPOINTS = "pipelines/classifier/checkpoints"
LONG = ("train.max_steps=700", "train.validate_steps=250", "train.checkpoint_steps=60")
NO_RANDOM_LAYERS = ("model.name=mlp", "model.dropout=0", "train.optimizer=sgd", "train.shift=0.2")

ON_TWO_DEVICES = """
import sys
from pixelgate.components.trainer.training import Job, Training
import tensorflow as tf
cpu, = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
for line in sys.stdin:
    training = Training(Job.model_validate_json(line))
    assert training.devices.replicas == 2
    training.run()
"""


def run_arguments(data, workdir, *overrides):
    return "run", "--data", data, "--workdir", workdir, "--json", *(f"--set={o}" for o in overrides)


def start(arguments, workdir):
    """The command, once it has saved a checkpoint of its own."""
    process = subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True)
    wait_for_checkpoint(workdir / CHECKPOINTS, process)
    return process


def test_a_run_that_is_killed_and_then_stopped_ends_as_an_uninterrupted_one(
    published, new_job, tmp_path
):
    workdir = tmp_path / "work"
    arguments = run_arguments(published.data, workdir, *RANDOM, *LONG)
    with start(arguments, workdir) as killed:
        killed.kill()

    with subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True) as stopped:
        assert any("Resuming from step" in line for line in stopped.stderr)
        known = set(checkpoint_files(workdir / CHECKPOINTS))
        while set(checkpoint_files(workdir / CHECKPOINTS)) <= known:
            assert stopped.poll() is None
            time.sleep(0.01)
        stopped.terminate()
        message = stopped.stderr.read()
    assert stopped.returncode == 1

    step = json.loads(cli(*arguments).stdout)["resumed_from_step"]
    assert f"Stopped at step {step:,}" in message
    assert np.array_equal(last_weights(workdir), weights(train(new_job(*RANDOM, *LONG))))


def test_two_devices_match_one_and_also_train_as_gpus_do(new_job):
    two = new_job(*NO_RANDOM_LAYERS)
    as_gpus = new_job(*RANDOM[:1], "train.xla=true", "train.precision=float16")
    lines = "\n".join(job.model_dump_json() for job in (two, as_gpus))
    subprocess.run([sys.executable, "-c", ON_TWO_DEVICES], input=lines, text=True, check=True)
    np.testing.assert_allclose(weights(two), weights(train(new_job(*NO_RANDOM_LAYERS))), atol=1e-5)
    assert history(as_gpus)[-1].validation_accuracy > 0.9


def test_two_workers_match_one_on_a_network_of_the_users(new_job, tmp_path):
    (tmp_path / "mine.py").write_text(SUBCLASSED)
    options = f"model.function={tmp_path}/mine.py:build", "train.optimizer=sgd", "train.shift=0.2"
    one, two = train(new_job(*options)), new_job(*options, "train.workers=2")
    run_workers(two)
    np.testing.assert_allclose(weights(two), weights(one), atol=1e-5)
    for key in ("train_loss", "validation_loss"):
        assert getattr(history(two)[-1], key) == pytest.approx(getattr(history(one)[-1], key), 1e-4)


def test_a_killed_worker_fails_the_run_and_the_next_resumes(published, tmp_path):
    options = "train.workers=2", "train.max_steps=400", "train.checkpoint_steps=20"
    arguments = run_arguments(published.data, tmp_path, *options)
    with start(arguments, tmp_path) as run:
        workers = psutil.Process(run.pid).children()
        listening = subprocess.run(["ss", "-ltnp"], capture_output=True, text=True).stdout
        ours = [line for line in listening.splitlines() if f"pid={workers[1].pid}," in line]
        assert ["%lo:" in line for line in ours] == [True]
        os.kill(workers[1].pid, signal.SIGKILL)
        assert run.wait(60) == 1
        assert "Worker 1 was killed" in run.stderr.read()
    assert not any(Path(f"/proc/{worker.pid}").exists() for worker in workers)
    result = json.loads(cli(*arguments).stdout)
    assert result["outcome"] == "pushed"
    assert result["resumed_from_step"] >= 20
