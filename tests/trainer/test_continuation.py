"""A night on which the data has only grown continues from the served model. No other does."""

import logging
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pixelgate
from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.data.batches import Batches
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import continued_plan, make_plan
from pixelgate.components.model.choice import Basis, Choice
from pixelgate.components.model.info import TRAINED_ON_FILE, Growth, ModelInfo, saved_model_dir
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.trainer.continuation import Continuation
from pixelgate.components.trainer.job import TrainerSettings
from pixelgate.pipeline.workdir.layout import Workdir
from tests.support import CLASSES, digits, encode, quick_config
from tests.trainer.jobs import launch_until

SHAPE = ImageShape(8, 8, 1)


def table(ids):
    """Even ids are "a" and odd ones "b", but for twenty of "rare". All are to train on."""
    ids = np.array(ids, np.int64)
    labels = np.where(ids < 20, "rare", np.where(ids % 2, "b", "a")).astype(object)
    splits = np.full(len(ids), "train", object)
    return ImageTable(ids, ids.copy(), ids.copy(), labels, splits, labels.copy())


def edited(images, row, **values):
    for column, value in values.items():
        getattr(images, column)[row] = value
    return images


@pytest.fixture
def obstacle(tmp_path):
    """To continuing on `today`, from a version that has learnt images 0 to 999."""

    def find(today, by_ancestors=(), train=None, shape=SHAPE, tonights_choice=None, **info):
        ledger, model = tmp_path / "ledgers/m", tmp_path / "1"
        for folder in ledger, (model / TRAINED_ON_FILE).parent:
            folder.mkdir(parents=True, exist_ok=True)
        table(range(1000)).write(ledger)
        np.save(model / TRAINED_ON_FILE, [*range(1000), *by_ancestors])
        today.write(tmp_path)
        counts = {"train": dict.fromkeys(today.labels, 1)}
        DataSummary(fingerprint="", shape=shape, counts=counts).write(tmp_path)
        release = SimpleNamespace(model_id="m")
        version = SimpleNamespace(number=1, path=model, release=release, is_intact=lambda: True)
        served = ModelInfo.model_construct(
            classes=["a", "b", "rare"],
            shape=SHAPE,
            history=["a row"],
            recipe={},
            **info,
        )
        settings = TrainerSettings(
            model=ModelOptions(),
            train=train or TrainOptions(),
            ledger_dir=ledger.parent,
            choice=tonights_choice,
        )
        return Continuation(version, served, settings, tmp_path).obstacle()

    return find


def test_growth_and_a_few_deletions_are_no_obstacle(obstacle):
    assert obstacle(table(range(1250))) is None
    assert obstacle(table([*range(990), *range(1000, 1050)])) is None
    assert obstacle(table(range(1050)), train=TrainOptions(workers=2)) is None


@pytest.mark.parametrize(
    ("today", "said"),
    [
        (edited(table(range(1050)), 500, labels="b"), "labels of 1 training image"),
        (edited(table(range(1050)), 500, labels="b", ids=-1), "labels of 1 training image"),
        (edited(table(range(1050)), 500, splits="test"), "now held out"),
        (edited(table(range(1050)), 500, splits="validation", ids=-1), "now held out"),
        (edited(table(range(1050)), 1040, labels="c"), "classes have changed"),
        (table(range(989)), "11 deleted images"),
        (table(range(2, 1050)), "2 deleted images"),
        (table(range(1260)), "grown by 26%"),
    ],
)
def test_what_must_be_unlearnt_or_is_outgrown_starts_afresh(obstacle, today, said):
    assert said in obstacle(today)


def test_other_options_or_another_shape_start_afresh(obstacle):
    assert "options" in obstacle(table(range(1050)), train=TrainOptions(seed=1))
    assert "shape" in obstacle(table(range(1050)), shape=ImageShape(9, 9, 1))


def test_what_the_tuner_has_just_trained_is_not_thrown_away(obstacle):
    today = table(range(1050))
    old, new = (
        Choice(reason="", recipe={}, basis=Basis.of(images, SHAPE))
        for images in (table(range(600)), today)
    )
    assert obstacle(today, choice=old, tonights_choice=old) is None
    assert "Tuner" in obstacle(today, choice=old, tonights_choice=new)


def test_small_changes_add_up_over_the_ancestors(obstacle):
    assert "11 deleted" in obstacle(table(range(995)), by_ancestors=range(2000, 2006))
    back = [*range(1000), 2000]
    assert "come back" in obstacle(table(back), by_ancestors=[2000])
    assert "held out" in obstacle(edited(table(back), -1, splits="test"), by_ancestors=[2000])
    assert "by 29%" in obstacle(table(range(1100)), growth=Growth(added_images=150))
    assert "in a row" in obstacle(table(range(1001)), growth=Growth(continuations=12))


@given(st.integers(2, 10**6))
def test_a_continued_plan_is_shorter_and_gentler_but_keeps_a_length_that_was_set(images):
    fresh = make_plan(TrainOptions(), Defaults(), images, 1)
    plan = continued_plan(fresh, TrainOptions())
    assert plan.warmup_steps <= plan.steps
    assert plan.steps_per_epoch <= plan.steps <= fresh.steps / 3
    assert plan.learning_rate < fresh.learning_rate
    assert continued_plan(fresh, TrainOptions(epochs=3)).steps == fresh.steps


@pytest.mark.parametrize(("new", "repeats"), [(0, 1), (5, 4), (10, 2), (20, 1)])
def test_an_epoch_repeats_new_images_but_they_never_take_it_over(new, repeats):
    class Numbered:
        ids = labels = np.arange(100)
        shape = SHAPE

        def __len__(self):
            return 100

        def take(self, indices):
            return indices

    plan = make_plan(TrainOptions(), Defaults(), 100, 1)
    whole_epoch = replace(plan, batch_size=100 + new * (repeats - 1))
    seen = np.bincount(Batches(Numbered(), whole_epoch, np.arange(new)).at(0).labels)
    assert seen.tolist() == [repeats] * new + [1] * (100 - new)


@pytest.mark.slow
def test_nights_of_growth_a_rollback_and_a_correction(published, workdir_copy, tmp_path, caplog):
    data, serving = shutil.copytree(published.data, tmp_path / "data"), workdir_copy / "serving"
    serving /= "classifier"
    caplog.set_level(logging.INFO, "pixelgate")

    def add_images(start, end):
        images, labels = digits(per_class=end)
        for label, name in enumerate(CLASSES):
            for number, image in enumerate(images[labels == label][start:], start):
                (data / name / f"new-{number}.png").write_bytes(encode(image))

    def run():
        caplog.clear()
        return pixelgate.run(quick_config(data, workdir_copy))

    def candidate(*options):
        outputs = launch_until("Trainer", quick_config(data, workdir_copy, *options))
        return ModelInfo.read(saved_model_dir(outputs["model"]))

    first = ModelInfo.read(serving / "1")
    add_images(60, 63)
    assert run().version == 2
    assert "Continuing from version 1" in caplog.text
    second = ModelInfo.read(serving / "2")
    assert (second.ancestor, second.recipe) == (first.model_id, first.recipe)
    assert second.history[0].train_accuracy > first.history[0].train_accuracy

    assert run().outcome == "unchanged"
    steps = [record.finished for record in caplog.records if hasattr(record, "finished")]
    assert [step.cached for step in steps if step.name == "Trainer"] == [True]
    shutil.rmtree(Workdir(workdir_copy, "classifier").checkpoints)
    assert candidate("train.checkpoint_steps=99") == second
    afresh = candidate("train.warm_start=false")
    assert (afresh.ancestor, afresh.recipe) == ("", first.recipe)

    roll_back(serving)
    add_images(63, 65)
    assert candidate("train.workers=2").ancestor == first.model_id

    for file in sorted((data / "one").iterdir())[:3]:
        file.rename(data / "two" / file.name)
    assert candidate().ancestor == ""
    assert "Training from the start, because the labels of" in caplog.text
