"""Keys and ids: what they name, and that they stay what earlier releases computed."""

import json
import logging
import shutil

import pytest

import pixelgate
from pixelgate.components.common.stored_formats import FORMAT, upgraded
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.recipe import recipe_of
from pixelgate.components.model.identity import model_id, training_key
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import Release
from tests.support import quick_config
from tests.trainer.jobs import launch_until, result, train

NO_FILES = "cf1cbb66a638b4860a516671fb74850e"


def test_the_formulas_give_what_they_gave_in_the_first_release():
    key = training_key("data", {"model": {"name": "mlp"}}, NO_FILES)
    assert key == "7205dcadf48d1c625fa0019518901315"
    assert model_id(key, ExportOptions()) == "09d9ab39ccb608bd7fc7c4553c60b632"


def test_a_recipe_has_only_what_was_chosen_and_shapes_the_weights(tmp_path):
    assert recipe_of(ModelOptions(), TrainOptions(workers=2, checkpoint_steps=5, seed=0)) == {}
    (tmp_path / "net.py").write_text("first")
    chosen = ModelOptions(function=f"{tmp_path}/net.py:build"), TrainOptions(epochs=3)
    recipe = recipe_of(*chosen)
    assert recipe.keys() == {"model.function", "train.epochs", "files"}
    assert recipe["model.function"] == "net.py:build"
    (tmp_path / "net.py").write_text("second")
    assert recipe_of(*chosen) != recipe


def test_documents_of_the_first_release_have_no_origin_and_still_open():
    info = {
        **{"model_id": "m", "classes": ["a"], "shape": [8, 8, 1], "data_fingerprint": "data"},
        **{"settings": {"model": {"name": "mlp"}}, "parameters": 1, "temperature": 1},
        "history": [],
    }
    read = ModelInfo.model_validate_json(upgraded(json.dumps(info).encode(), "model info", ""))
    assert (read.format, read.recipe) == (FORMAT, {"model.name": "mlp"})
    assert read.training_key == training_key("data", info["settings"], NO_FILES)

    release = {"format": 1, "model_id": "m", "published": "2026-01-01T00:00:00Z", "files": {}}
    document = json.dumps(release | {"anchor": "m", "withdrawn": {"bad": 2}}).encode()
    withdrawn = Release.model_validate_json(upgraded(document, "release", "")).withdrawn
    assert withdrawn["bad"].version == 2
    assert not withdrawn["bad"].is_repeated_by(read)


@pytest.mark.parametrize("document", [b"", b"[]", b"{}", b'{"format": "1"}', b'{"settings": 3}'])
def test_a_damaged_document_is_left_to_its_parser(document):
    assert upgraded(document, "model info", "") == document


def test_the_served_model_is_the_result_of_its_own_data_and_settings(new_job, tmp_path):
    shutil.copytree(train(new_job("train.seed=1")).model_dir, tmp_path / "serving/1")
    second = train(new_job("train.start_from=served")).model_dir
    shutil.copytree(second, tmp_path / "serving/2")
    again = train(new_job("train.start_from=served"))
    assert result(again).resumed_from_step == 40
    assert ModelInfo.read(again.model_dir) == ModelInfo.read(second)


@pytest.mark.slow
def test_after_a_rollback_training_starts_from_the_model_now_served(
    published, workdir_copy, caplog
):
    serving = workdir_copy / "serving/classifier"

    def config(*options):
        return quick_config(published.data, workdir_copy, "train.start_from=served", *options)

    def candidate():
        outputs = launch_until("Trainer", config("train.seed=1"))
        return ModelInfo.read(saved_model_dir(outputs["model"]))

    assert pixelgate.run(config()).version == 2
    with caplog.at_level(logging.INFO, "pixelgate"):
        assert pixelgate.run(config()).outcome == "unchanged"
    steps = [record.finished for record in caplog.records if hasattr(record, "finished")]
    assert [step.cached for step in steps if step.name == "Trainer"] == [True]

    of_second = candidate()
    roll_back(serving)
    of_first = candidate()
    assert of_second.ancestor == ModelInfo.read(serving / "2").model_id
    assert of_first.ancestor == ModelInfo.read(serving / "1").model_id
    assert of_first.model_id != of_second.model_id
