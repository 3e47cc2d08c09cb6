"""Source files that change during a run, and sources that are out of reach."""

import shutil
from functools import partial

import pytest
from huggingface_hub import try_to_load_from_cache

from pixelgate.components.networks.options import WEIGHTS_FILE
from tests.faults.machine import needs_namespaces, no_network
from tests.faults.moments import at
from tests.faults.night import run
from tests.support import write_folders

NEVER_PUBLISH = "gate.min_class_recall={absent: 1}"
PRETRAINED = ("model.name=resnet18", "train.max_steps=2", "train.learning_rate=", "images.size=64")


def sync_halfway(data):
    """What a copy in progress looks like: files gone, cut short, moved and new."""
    for number, path in enumerate(sorted(data.glob("*/*"))[::5]):
        match number % 4:
            case 0:
                path.unlink()
            case 1:
                path.write_bytes(path.read_bytes()[:40])
            case 2:
                path.rename(data / "zero" / path.name)
            case 3:
                shutil.copy(path, path.with_stem(f"new {number}"))


@pytest.mark.faults
@pytest.mark.parametrize(
    ("stage", "part"), [*(("ExampleGen", part) for part in range(3)), ("Trainer", 0)]
)
def test_files_that_change_during_a_run_leave_no_trace_in_the_next(night, stage, part, tmp_path):
    original = shutil.copytree(night.data, tmp_path / "original")
    moment = night.moment(stage, part, 3)
    try:
        change = partial(at, night.root, moment, partial(sync_halfway, night.data))
        ended = night.run(NEVER_PUBLISH, fault=change)
    finally:
        shutil.rmtree(night.data)
        shutil.copytree(original, night.data)
    assert ended.status == 3 or "cannot be read" in ended.json["error"], ended.errors
    night.finish()


@needs_namespaces
@pytest.mark.faults
@pytest.mark.skipif(
    not try_to_load_from_cache("timm/resnet18.a1_in1k", WEIGHTS_FILE),
    reason="ResNet-18's weights have not been downloaded here",
)
def test_cached_weights_need_no_network(tmp_path):
    ended = run(write_folders(tmp_path / "data"), tmp_path / "work", *PRETRAINED, fault=no_network)
    assert ended.json["outcome"] == "pushed"


@needs_namespaces
@pytest.mark.faults
def test_weights_that_are_not_cached_are_asked_for(tmp_path):
    data, fault = write_folders(tmp_path / "data"), partial(no_network, tmp_path / "cache")
    ended = run(data, tmp_path / "work", *PRETRAINED, fault=fault)
    assert ended.status == 1
    assert "model.safetensors of timm/resnet18.a1_in1k" in ended.json["error"]


@needs_namespaces
@pytest.mark.slow
def test_a_data_set_that_is_not_cached_is_asked_for(tmp_path):
    ended = run("mnist", tmp_path / "work", fault=partial(no_network, tmp_path / "cache"))
    assert ended.status == 1
    assert f"Put the file in {tmp_path}/cache/mnist" in ended.json["error"]
