"""A workdir on a disk that fills, that is read-only, or that has moved."""

import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from pixelgate import Config, PixelgateError
from pixelgate.components.images.archives import reading
from pixelgate.pipeline.runner.finish import recording_failure
from pixelgate.pipeline.workdir.layout import Workdir
from tests.faults.commands import pixelgate
from tests.faults.machine import full_disk, needs_namespaces, read_only
from tests.faults.moments import FINISH, START, STEPS, Moment
from tests.faults.night import run

FILLS = [(START, 0), *((step, part) for step in STEPS for part in range(2)), (FINISH, 0)]
IN_CI = ("Trainer", 0)


@needs_namespaces
@pytest.mark.parametrize(
    ("stage", "part"),
    [
        pytest.param(*case, marks=pytest.mark.slow if case == IN_CI else pytest.mark.faults)
        for case in FILLS
    ],
)
def test_a_run_on_a_full_disk_publishes_or_says_so_and_the_next_finishes(night, stage, part):
    moment = night.moment(stage, part, 2) if stage in STEPS else Moment(stage, 0)
    ended = night.run(fault=partial(full_disk, night.root, night.workdir.root, moment))
    served = night.served()
    night.finish()
    if ended.status == 0:
        assert (ended.json["outcome"], served) == ("pushed", 3)
    else:
        assert ended.status == 1, ended.errors
        assert f"The disk of {night.workdir.root} is full" in ended.json["error"]
        assert "Traceback" not in ended.errors


@pytest.mark.parametrize(("free", "message"), [(0, "The disk of .* is full"), (10**12, "No space")])
def test_a_full_disk_is_not_blamed_on_the_data(free, message, tmp_path, monkeypatch):
    """With room in the workdir, it is another disk that is full."""
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    with (
        pytest.raises(PixelgateError, match=message),
        recording_failure(Workdir(tmp_path, "m"), Config(), "run"),
        reading("photos.zip"),
    ):
        Path("/dev/full").write_bytes(b"unpacked")


@needs_namespaces
@pytest.mark.slow
def test_a_read_only_workdir_answers_and_refuses_to_change(night):
    workdir = night.workdir.root
    fault = partial(read_only, workdir)
    for ended in (night.run(fault=fault), night.rollback(fault=fault)):
        assert ended.status == 2
        assert ended.json["error"].startswith("Cannot write to ")
        assert str(workdir) in ended.json["error"]
    assert pixelgate("status", "--workdir", workdir, fault=fault).json["version"] == 2
    ended = pixelgate("predict", night.data / "zero/0000.png", "--workdir", workdir, fault=fault)
    assert ended.json["label"] == "zero"


@pytest.mark.faults
def test_a_moved_workdir_keeps_its_versions_and_its_training(night, tmp_path):
    first = night.run().json
    moved = night.workdir.root.rename(tmp_path / "déplacé [1] *")
    second = run(night.data, moved).json
    assert (second["outcome"], second["resumed_from_step"]) == ("unchanged", 40)
    assert second["accuracy"] == first["accuracy"]
    assert second["report"].startswith(str(moved))
    assert pixelgate("rollback", "--workdir", moved).json["version"] == 4
    ended = pixelgate("predict", night.data / "zero/0000.png", "--workdir", moved)
    assert ended.json["label"] == "zero"
    assert not night.workdir.root.exists()
