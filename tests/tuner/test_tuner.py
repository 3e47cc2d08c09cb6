"""The Tuner on real Examples, with the Trainer after it."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import pixelgate
from pixelgate.components.artifacts.examples import PIXELS, read_rows, split_dir
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.kernel import fit_head
from pixelgate.components.learning.served_head import head_probabilities
from pixelgate.components.model.held_out import HeldOut
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.networks import dinov2, pretrained
from pixelgate.components.networks.weights import NoWeightsError
from pixelgate.components.tuner import automatic
from pixelgate.components.tuner import study as study_module
from pixelgate.components.tuner.choosing import choose
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.study import Study
from tests.support import write_folders


@pytest.fixture
def new_study(published, tmp_path):
    """On Examples whose test split has been taken away."""
    artifacts = published.workdir / "pipelines/classifier/artifacts"
    examples = shutil.copytree(next(artifacts.glob("ExampleGen/examples/*")), tmp_path / "examples")
    shutil.rmtree(split_dir(examples, "test"))

    def make(*overrides):
        config = pixelgate.Config.load(None, overrides)
        settings = TunerSettings(model=config.model, train=config.train, tune=config.tune)
        transform = next(artifacts.glob("Transform/transform_graph/*"))
        return Study("test", settings, Path(examples), transform, tmp_path)

    return make


def test_a_search_survives_divergence_and_resumes_after_a_kill(new_study, monkeypatch, tmp_path):
    space = "tune.space={train.learning_rate: [1e-9, 1e30, 0.05]}"
    options = "model.name=mlp", "train.optimizer=sgd", "train.max_steps=30", space
    fit, rates = study_module.fit, []

    def fit_until_killed(task, *arguments, **named):
        rates.append(task.plan.learning_rate)
        if len(rates) == 2:
            raise KeyboardInterrupt
        return fit(task, *arguments, **named)

    monkeypatch.setattr(study_module, "fit", fit_until_killed)
    with pytest.raises(KeyboardInterrupt):
        choose(new_study(*options))
    choice = choose(new_study(*options))
    assert rates == [1e-9, 1e30, 1e30, 0.05]
    assert choice.settings == {"train.learning_rate": 0.05}
    assert len(list(tmp_path.glob("*/step-*.npz"))) == 1


def test_a_search_of_ranges_is_the_same_each_time_and_closes_in(new_study, monkeypatch):
    def train(study, settings):
        loss = abs(np.log10(settings["train.learning_rate"]) + 2)
        figures = {"method": "validation", "images": 1, "accuracy": 1, "loss": loss}
        return study_module.Validated(trial={"settings": settings, **figures})

    monkeypatch.setattr(Study, "train", train)
    space = "{train: {learning_rate: {min: 1e-5, max: 1, log: true}, epochs: [1, null]}}"
    first, second = (choose(new_study("tune.trials=6", f"tune.space={space}")) for _ in range(2))
    assert first == second
    assert len(first.trials) == 6
    assert 1e-3 < first.settings["train.learning_rate"] < 0.1


def test_small_colour_images_train_from_scratch_without_the_weights(new_study, monkeypatch):
    monkeypatch.setattr(dinov2, "has_weights", lambda: False)
    study = new_study()
    study.data.shape = study.data.shape._replace(height=32, width=32, channels=3)
    choice = choose(study)
    assert (choice.settings, choice.basis, choice.is_makeshift) == ({}, None, True)
    assert "out of reach, so fast-resnet-l trains from scratch" in choice.reason


def test_photos_are_tried_on_another_network_unless_dinov2_is_asked_for(new_study):
    def rival(*overrides):
        study = new_study(*overrides)
        study.data.shape = ImageShape(224, 224, 1)
        study.data.counts["train"] = {"ill": 600, "well": 600}
        return automatic._rival(study, {"model.name": "dinov2-small"})[1]

    assert rival() == {"model.name": "efficientnetv2-b0"}
    assert rival("model.name=dinov2-small")["model.tuned_stages"] == 3


def test_a_networks_head_answers_as_the_fitted_one():
    import keras

    from pixelgate.components.learning.frozen import LOGITS_PER_SCORE, install_head
    from pixelgate.components.networks.kernel_head import kernel_head

    features = np.random.default_rng(0).normal(size=(60, 24)).astype("f4")
    head = fit_head(features, np.arange(60) % 3, 3)
    inputs = keras.Input((24,))
    network = keras.Model(inputs, kernel_head(inputs, 3))
    install_head(network, head)
    np.testing.assert_allclose(
        network(features), LOGITS_PER_SCORE * head.scores(features), atol=1e-3
    )


@pytest.mark.slow
def test_where_much_error_remains_fine_tuning_is_weighed(new_study, monkeypatch):
    for limit in "_MUCH_ERROR", "_FEWEST_IMAGES_TO_FINE_TUNE", "_FEWEST_IN_A_CLASS_TO_FINE_TUNE":
        monkeypatch.setattr(automatic, limit, 0)
    monkeypatch.setattr(automatic, "_FEWEST_TO_COMPARE_ON", 1)
    choice = choose(new_study("model.resolution=42"))
    frozen, tuned = choice.trials[-2:]
    assert (frozen.settings["model.tuned_stages"], tuned.settings["model.tuned_stages"]) == (0, 3)
    assert frozen.images == tuned.images
    assert tuned.accuracy > 0.8
    assert choice.settings == frozen.settings
    assert "has to win in both" in choice.reason


@pytest.mark.slow
def test_the_head_stays_if_the_rivals_weights_are_out_of_reach(new_study, monkeypatch):
    def out_of_reach(source, commit):
        raise NoWeightsError(source)

    monkeypatch.setattr(automatic, "_MUCH_ERROR", 0)
    monkeypatch.setattr(automatic, "_FEWEST_TO_COMPARE_ON", 1)
    monkeypatch.setattr(pretrained, "reading_weights", out_of_reach)
    resnet = {"model.name": "resnet18", "model.resolution": None}
    monkeypatch.setattr(automatic, "_rival", lambda study, frozen: ("resnet18", resnet))
    choice = choose(new_study("model.resolution=42"))
    assert choice.settings["model.tuned_stages"] == 0
    assert "The weights for resnet18 are out of reach" in choice.reason


@pytest.mark.slow
def test_a_night_embeds_only_new_images_and_keeps_the_choice(tmp_path, caplog):
    caplog.set_level("INFO", "pixelgate")
    data = write_folders(tmp_path / "data", per_class=40)
    config = pixelgate.Config.load(
        None, [f"data={data}", f"workdir={tmp_path / 'work'}", "model.resolution=56"]
    )
    first = pixelgate.run(config)
    assert (first.outcome, first.test_images) == ("pushed", 120)
    assert first.accuracy > 0.9
    assert "How the network was chosen" in first.report.read_text()
    assert HeldOut.read(first.model_dir) is None
    curves = EventAccumulator(str(first.tensorboard / "validation")).Reload()
    assert curves.PluginTagToContent("hparams")
    assert len(curves.Tensors("accuracy")) == 1

    caplog.clear()
    for file in sorted(write_folders(tmp_path / "more", per_class=43).glob("*/*"))[40::43]:
        shutil.copy(file, data / file.parent.name / "new.png")
    second = pixelgate.run(config)
    assert second.outcome == "pushed"
    embedded = [each.progress for each in caplog.records if "Embedding" in each.message]
    assert sum(progress.done for progress in embedded) == 3
    assert "Reviewing new images" not in caplog.text  # The served head was asked, on embeddings.
    assert ModelInfo.read(second.model_dir).choice == ModelInfo.read(first.model_dir).choice

    artifacts = tmp_path / "work/pipelines/classifier"
    examples, rows = max(artifacts.glob("artifacts/ExampleGen/examples/*")), np.array([70, 3, 41])
    [batch] = read_rows(examples, [PIXELS], np.arange(80))
    with closing(SessionModel(second.model_dir)) as model:
        exported = model.run("pixels", {"pixels": batch[PIXELS][rows]})["probabilities"]
    with closing(SessionModel(second.model_dir, fully_optimized=True)) as model:
        in_serving = model.run("pixels", {"pixels": batch[PIXELS][rows]})["probabilities"]
    np.testing.assert_allclose(in_serving, exported, atol=1e-4)
    by_head = head_probabilities(second.model_dir, examples, artifacts / "cache", rows)
    np.testing.assert_allclose(by_head, exported, atol=0.03)
