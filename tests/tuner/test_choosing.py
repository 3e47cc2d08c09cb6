import numpy as np
import pytest

from pixelgate import Config, InputError
from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.choice import Basis, Trial
from pixelgate.components.tuner.automatic import beats
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.scope import why_nothing_is_open
from pixelgate.components.tuner.space import Range

PHOTO, SMALL, GREY = ImageShape(224, 224, 3), ImageShape(32, 32, 3), ImageShape(28, 28, 1)


@pytest.mark.parametrize(
    ("shape", "images", "overrides", "is_open"),
    [
        (PHOTO, 500, "", True),
        (PHOTO, 500, "train.seed=3 model.readout=class-token train.memory_mb=1", True),
        (PHOTO, 500, "model.name=dinov2-small model.weights=timm/other", True),
        (PHOTO, 500, "model.name=dinov2-small model.tuned_stages=2", False),
        (PHOTO, 500, "model.name=resnet18", False),
        (PHOTO, 500, "model.weights=timm/other", False),
        (PHOTO, 500, "model.tuned_stages=0", False),
        (PHOTO, 500, "train.epochs=3", False),
        (PHOTO, 500, "train.start_from=served", False),
        (PHOTO, 500, "train.workers=2", False),
        (SMALL, 500, "", True),
        (SMALL, 50_000, "", False),
        (GREY, 500, "", False),
        (GREY, 500, "model.name=dinov2-small", True),
    ],
)
def test_options_for_another_network_keep_their_meaning(shape, images, overrides, is_open):
    config = Config.load(None, overrides.split())
    data = DataSummary(fingerprint="", shape=shape, counts={"train": {"cat": images}})
    settings = TunerSettings(model=config.model, train=config.train)
    assert (why_nothing_is_open(settings, data) is None) == is_open


def table(numbers, classes=3):
    ids = np.random.default_rng(0).integers(2**62, size=2000)[list(numbers)]
    labels = np.array(numbers) % classes
    return ImageTable(ids, ids, ids, labels, labels, labels)


def test_a_choice_stands_until_the_data_has_changed_much():
    basis = Basis.of(table(range(1000)), PHOTO)
    assert basis.still_describes(table(range(100, 1400)), PHOTO)
    assert not basis.still_describes(table(range(1600)), PHOTO)
    assert not basis.still_describes(table(range(500, 1500)), PHOTO)
    assert not basis.still_describes(table(range(1000), classes=4), PHOTO)
    assert not basis.still_describes(table(range(1000)), SMALL)


def test_a_lead_in_one_measure_alone_does_not_win():
    def trial(accuracy, loss):
        return Trial(settings={}, method="validation", images=100, accuracy=accuracy, loss=loss)

    assert beats(trial(0.95, 0.15), trial(0.93, 0.2))
    assert not beats(trial(0.95, 0.25), trial(0.93, 0.2))
    assert not beats(trial(0.93, 0.15), trial(0.93, 0.2))


def test_a_space_is_typed_as_its_keys_are():
    space = "{train: {learning_rate: {min: 1e-4, max: 1, log: yes}}, model.name: [MLP, null]}"
    tune = Config.load(None, [f"tune.space={space}"]).tune
    rates = Range(min=1e-4, max=1.0, log=True)
    assert tune.space == {"model.name": ["mlp", None], "train.learning_rate": rates}
    assert isinstance(tune.space["train.learning_rate"].max, float)
    assert type(tune).model_validate_json(tune.model_dump_json()) == tune


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("{train.epoch: [1]}", "train.epoch is not a"),
        ("{train.epochs: [-1]}", "train.epochs cannot be '-1'"),
        ("{train.epochs: 3}", "needs a list"),
        ("{train.shift: {min: 0, max: 0.2, log: true}}", "above 0"),
        ("{train.workers: [1, 2]}", "does not shape the weights"),
    ],
)
def test_a_bad_space_is_refused_with_the_cause(space, cause):
    with pytest.raises(InputError, match=cause):
        Config.load(None, [f"tune.space={space}"])


def test_a_frozen_network_refuses_a_scaling_that_its_head_was_not_fitted_to():
    with pytest.raises(InputError, match="takes no scaling"):
        Config.load(None, ["model.name=dinov2-small", "model.tuned_stages=0", "model.scaling=raw"])
