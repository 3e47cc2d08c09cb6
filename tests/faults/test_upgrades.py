"""A rollback holds when the same data and configuration come to give another model id."""

import json
import shutil
from dataclasses import replace

import pytest

import pixelgate
from pixelgate.components.example_gen import ingest
from pixelgate.components.pusher.rollback import roll_back
from pixelgate.components.serving.model_info import ImageShape, ModelInfo
from pixelgate.components.serving.origin import Origin
from pixelgate.components.serving.versions import RELEASE_FILE, origins
from pixelgate.components.trainer import training
from pixelgate.components.trainer.plan import make_plan
from pixelgate.pipeline.retention import clean_up
from pixelgate.pipeline.workdir import Workdir
from tests.pusher.folders import models, push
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

    monkeypatch.setattr(training, "_LAST_CHANGE_OF_MEANING", "99.0")
    monkeypatch.setattr(training, "make_plan", lambda *a: replace(make_plan(*a), momentum=0.8))
    monkeypatch.setattr(ingest, "choose_shape", lambda *_: ImageShape(12, 12, 1))
    result = run("export.max_megapixels=3", "train.checkpoint_steps=7")
    assert (result.outcome, result.version) == ("rejected", 3)
    assert "data and options of version 2, which was rolled back" in result.reason
    assert run("train.seed=1").outcome == "pushed"


@pytest.mark.parametrize(
    ("data", "options", "repeats"),
    [
        (None, {}, True),
        (None, {"model.name": "small-cnn", "train.max_steps": 40}, True),
        (None, {"model.name": "mlp"}, False),
        (None, {"train.seed": 1}, False),
        ("other", {}, False),
    ],
)
def test_a_model_without_an_origin_is_known_by_its_settings(published, data, options, repeats):
    info = ModelInfo.read(published.result.model_dir).model_copy(update={"origin": None})
    origin = Origin(data=[data or info.data_fingerprint], options=options)
    assert origin.repeats(info.known_origin()) == repeats


def test_a_rolled_back_version_stays_until_its_origin_is_recorded(tmp_path):
    workdir, config = Workdir(tmp_path, "m"), pixelgate.Config.load(None, SECOND)
    push(workdir.serving, *"abc")
    file = roll_back(workdir.serving)[1].path / RELEASE_FILE
    release = json.loads(file.read_bytes())
    del release["origins"], release["format"]  # As 0.1.0 wrote it.
    file.write_text(json.dumps(release))

    clean_up(workdir, config)
    assert "c" in models(workdir.serving).values()
    push(workdir.serving, "d")
    clean_up(workdir, config)
    assert "c" not in models(workdir.serving).values()
    assert origins(workdir.serving)["c"].data == ["c"]
