"""A rollback holds when the same data and configuration come to give another model id."""

import shutil
from dataclasses import replace

import pytest

import pixelgate
from pixelgate.components.learning import task
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.model import identity
from pixelgate.components.registry.rollback import roll_back
from pixelgate.pipeline.workdir.layout import Workdir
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
