"""The Pusher, given a real model and its blessing."""

import shutil

import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tfx.types import standard_artifacts

from pixelgate import PixelgateError
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import saved_model_dir
from pixelgate.components.model.warmup import WARMUP_FILE
from pixelgate.components.pusher.component import Executor
from pixelgate.components.registry.blessing import Blessing
from pixelgate.components.registry.versions import list_versions
from pixelgate.pipeline.workdir.layout import Workdir
from tests.pusher.folders import models, push


class Inputs:
    def __init__(self, published, root):
        artifacts = Workdir(published.workdir, "classifier").artifacts
        self.serving = root / "serving"
        self.model, self.blessing = standard_artifacts.Model(), standard_artifacts.ModelBlessing()
        for artifact, name in [
            (self.model, "Trainer/model"),
            (self.blessing, "Evaluator/blessing"),
        ]:
            artifact.uri = str(shutil.copytree(next((artifacts / name).iterdir()), root / name))
        self.blessing.set_int_custom_property("blessed", 1)
        self.blessing_dir = root / "Evaluator/blessing"

    def push(self):
        pushed = standard_artifacts.PushedModel()
        Executor().run(
            model=self.model,
            model_blessing=self.blessing,
            pushed_model=pushed,
            serving_dir=str(self.serving),
        )
        return pushed.get_string_custom_property


@pytest.fixture
def inputs(published, tmp_path):
    return Inputs(published, tmp_path)


def test_a_version_has_a_card(published):
    result = published.result
    card = ModelCard.read(result.model_dir)
    assert (card.classes, card.scores.accuracy) == (result.classes, result.accuracy)
    assert card.input == {"height": 8, "width": 8, "channels": 1}
    assert card.libraries["tensorflow"] == tf.__version__


def test_a_version_warms_up_each_signature_without_a_users_image(published):
    path = published.result.model_dir / WARMUP_FILE
    logs = [PredictionLog.FromString(each.numpy()) for each in tf.data.TFRecordDataset(str(path))]
    requests = [getattr(log, log.WhichOneof("log_type")).request for log in logs]
    names = [request.model_spec.signature_name for request in requests]
    assert names == ["serving_default", "pixels", "classify"]
    assert not any(image.read_bytes() in path.read_bytes() for image in published.data.glob("*/*"))


def test_a_blessing_is_void_once_another_version_is_served(inputs):
    push(inputs.serving, "meanwhile")
    said = inputs.push()
    assert said("outcome") == "rejected"
    assert "The served version changed" in said("reason")
    assert models(inputs.serving) == {1: "meanwhile"}


def test_a_copy_that_answers_differently_is_not_published(inputs):
    blessing = Blessing.read(inputs.blessing_dir)
    blessing.warmup_answers = [row[1:] + row[:1] for row in blessing.warmup_answers]
    blessing.write(inputs.blessing_dir)
    with pytest.raises(PixelgateError, match="answers differently"):
        inputs.push()
    assert not any(path.is_dir() for path in inputs.serving.iterdir())


def test_a_model_that_does_not_load_is_not_published(inputs):
    next(saved_model_dir(inputs.model.uri).glob("variables/*.data-*")).write_bytes(b"")
    with pytest.raises(PixelgateError, match="does not load"):
        inputs.push()
    assert list_versions(inputs.serving) == []


def test_another_evaluators_blessing_is_enough_and_a_retry_adds_nothing(inputs):
    (inputs.blessing_dir / "blessing.json").unlink()
    assert [inputs.push()("outcome") for _ in range(2)] == ["pushed", "unchanged"]
    assert ModelCard.read(inputs.serving / "1").scores is None
