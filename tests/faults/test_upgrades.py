"""The gate holds through an upgrade: to a rollback, and to what a version was accepted with."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import pixelgate
from pixelgate.components.learning import task
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.model import identity
from pixelgate.components.model.info import TRAINED_ON_FILE
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.rollback import roll_back
from pixelgate.pipeline.workdir.layout import Workdir
from tests.faults.night import grow
from tests.support import quick_config

SECOND = ("model.name=mlp", "gate.margin=20%", "retention.versions=2")


@pytest.mark.slow
def test_a_rollback_outlives_an_upgrade_but_not_a_new_option(published, workdir_copy, monkeypatch):
    def run(*settings):
        return pixelgate.run(quick_config(published.data, workdir_copy, *SECOND, *settings))

    assert run().version == 2
    workdir = Workdir(workdir_copy, "classifier")
    roll_back(workdir.serving)
    shutil.rmtree(workdir.serving / "2")
    shutil.rmtree(workdir.pipeline)

    monkeypatch.setattr(identity, "_MEANING_OF_WEIGHTS", "99.0")
    monkeypatch.setattr(task, "make_plan", lambda *a: replace(make_plan(*a), momentum=0.8))
    result = run("export.max_megapixels=3", "train.checkpoint_steps=7")
    assert (result.outcome, result.version) == ("rejected", 3)
    assert "data and options of version 2, which was rolled back" in result.reason
    assert run("train.seed=1").outcome == "pushed"


@pytest.mark.slow
def test_a_format_1_workdir_is_judged_by_a_rebuilt_ledger(old_release, old_workdir, tmp_path):
    data = shutil.copytree(old_release.data, tmp_path / "data")
    names = sorted(str(path.relative_to(data)) for path in data.glob("*/*"))
    moves = {path: data / "zero" / f"was {path.name}" for path in sorted(data.glob("one/*"))[:12]}
    for old, new in moves.items():
        old.rename(new)
    result = pixelgate.run(quick_config(data, old_workdir))
    assert result.outcome == "rejected"
    assert "12 images went from 'one' to 'zero'" in result.reason

    workdir = Workdir(old_workdir, "classifier")
    table = Ledger.of_served(workdir.ledgers, workdir.serving).table
    assert sorted(table.names) == names
    trained_on = np.load(workdir.serving / "3" / TRAINED_ON_FILE)
    assert not np.isin(table.ids[table.splits == "test"], trained_on).any()

    for old, new in moves.items():
        new.rename(old)
    grow(data, len(names) // 3 + 10)
    result = pixelgate.run(quick_config(data, old_workdir))
    assert (result.outcome, result.version) == ("pushed", 4), result.reason


@pytest.mark.slow
def test_with_nothing_to_rebuild_from_a_lost_class_still_shows(old_release, old_workdir, tmp_path):
    shutil.rmtree(old_workdir / "pipelines")
    data = shutil.copytree(old_release.data, tmp_path / "data")
    files = sorted(data.glob("one/*"))
    for path in files[: int(0.7 * len(files))]:
        path.unlink()
    result = pixelgate.run(quick_config(data, old_workdir))
    assert result.outcome == "rejected"
    assert "A class is not what it was: 'one' has" in result.reason
