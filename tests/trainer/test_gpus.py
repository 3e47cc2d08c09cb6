"""What can be seen of GPUs without one. Empty libraries stand in for NVIDIA's."""

import json
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest
import tensorflow as tf

from pixelgate import InputError
from pixelgate.components.learning.distribute import devices
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.model.session import SessionModel
from pixelgate.components.trainer.frozen_training import train_frozen


@pytest.mark.slow
def test_tensorflows_loader_finds_the_libraries_that_it_would_overlook(tmp_path):
    for name in "libcuda.so.1", "cusolver/lib/libcusolver.so.11", "nccl/lib/libnccl.so.2":
        path = tmp_path / "nvidia" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-shared", f"-Wl,-soname,{path.name}", "-x", "c", os.devnull, "-o", path]
        subprocess.run(["gcc", *flags], check=True)
    code = "import pixelgate, json, tests.cuda_loader as it; print(json.dumps(it.answers()))"
    search_path = os.pathsep.join([str(tmp_path), *sys.path])
    env = {"LD_LIBRARY_PATH": str(tmp_path / "nvidia"), "PYTHONPATH": search_path}
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], env=env))
    assert found["cuSOLVER"] and found["NCCL"]


@pytest.mark.parametrize(("device", "warns"), [("auto", True), ("cpu", False)])
def test_a_driver_without_a_gpu_is_not_passed_over_in_silence(monkeypatch, caplog, device, warns):
    monkeypatch.setattr(devices, "expects_a_gpu", lambda: True)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    devices._warn_of_unused_gpu.cache_clear()
    for _ in range(2):
        devices.configure_tensorflow(TrainOptions(device=device))
    assert caplog.text.count("TensorFlow finds no GPU") == warns


def test_a_frozen_network_does_not_leave_the_gpu_that_was_asked_for_idle(new_job, monkeypatch):
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    job = new_job("model.name=dinov2-small", "model.tuned_stages=0", "train.device=gpu")
    with pytest.raises(InputError, match="finds no GPU"):
        train_frozen(job)


def test_child_processes_inherit_growth_and_a_gpu_that_is_turned_off(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["a GPU"])
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda *_: None)
    monkeypatch.setattr(tf.config, "set_visible_devices", lambda *_: None)
    devices.configure_tensorflow(TrainOptions())
    assert os.environ == {"TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    devices.configure_tensorflow(TrainOptions(device="cpu"))
    assert os.environ["CUDA_VISIBLE_DEVICES"] == ""


def test_a_session_takes_no_gpu_that_is_turned_off(published, monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: [])
    assert SessionModel(published.result.model_dir).session._config.device_count == {"GPU": 0}


@pytest.mark.parametrize(
    ("kind", "second", "sums_by"),
    [("GPU", "b:1", "NCCL"), ("GPU", "a:2", "AUTO"), ("CPU", "b:1", "AUTO")],
)
def test_nccl_is_for_workers_that_cannot_share_a_gpu(monkeypatch, kind, second, sums_by):
    config = {"cluster": {"worker": ["a:1", second]}, "task": {"type": "worker", "index": 0}}
    monkeypatch.setenv("TF_CONFIG", json.dumps(config))
    monkeypatch.setattr(tf.distribute, "MultiWorkerMirroredStrategy", Mock())
    strategy = devices._strategy.__wrapped__(kind)
    [options] = tf.distribute.MultiWorkerMirroredStrategy.call_args.kwargs.values()
    assert options.implementation.name == sums_by
    assert strategy.extended.experimental_enable_get_next_as_optional is False
