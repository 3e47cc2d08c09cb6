"""A candidate against what has been published before it."""

import logging

import pytest

from pixelgate import Config, InputError
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.held_out import HeldOut
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import releases
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up
from tests.evaluator.bench import Bench

PETS = ["cat", "dog", "fox"] * 100


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path).label(PETS)


def test_classes_are_matched_by_name(bench):
    bench.push(bench.model(range(30), classes=["fox", "cat", "dog"]))
    evaluation = bench.judge(bench.model(range(3, 30)))
    served = evaluation.served
    assert (served.their_accuracy, served.accuracy, served.gained, served.lost) == (0.9, 0.91, 3, 0)
    assert (
        evaluation.reason == "91.00% is 1 point above the served version 1 (90.00%) on 300 images."
    )


def test_neither_model_is_scored_on_what_either_trained_on(bench):
    bench.push(bench.model(trained_on=range(60)))
    evaluation = bench.judge(bench.model(range(60), trained_on=range(270, 300)))
    assert (evaluation.verdict, evaluation.test_images) == ("passed", 270)
    assert (evaluation.served.images, evaluation.data.trained_on_copies) == (210, 30)


def test_production_cannot_slide_down_even_as_old_versions_are_deleted(bench, tmp_path):
    workdir = Workdir(tmp_path, "test")
    bench.serving, bench.ledgers = workdir.serving, workdir.ledgers
    for wrong in range(45, 52, 2):  # 85%, and then two images fewer each time.
        bench.push(bench.model(range(wrong)))
        clean_up(workdir, Config.load(None, ["retention.versions=3"]))
    evaluation = bench.judge(bench.model(range(53)))
    assert evaluation.reason.startswith("82.33% is 2.67 points below the best retained version 1")
    assert len(list(workdir.ledgers.iterdir())) == 3
    assert len(list(workdir.ledgers.glob("*/Split-test"))) == 1

    bench.push(bench.model(range(30)))
    newest = next(iter(releases(bench.serving).values()))
    assert newest.anchor == newest.model_id


def test_deleted_test_images_still_count(bench):
    bench.push(bench.model())
    forgetful = bench.model(range(2, 300, 3))
    bench.label([None if label == "fox" and row > 8 else label for row, label in enumerate(PETS)])
    evaluation = bench.judge(forgetful)
    assert (evaluation.test_images, evaluation.served.images) == (203, 300)
    assert "'fox' from 100% to 0%" in evaluation.reason


def test_a_changed_label_is_no_evidence(bench):
    bench.push(bench.model())
    bench.label(["dog" if row < 60 else label for row, label in enumerate(PETS)])
    served = bench.judge(bench.model()).served
    assert (served.images, served.their_accuracy) == (260, 1)


def test_new_images_cannot_make_up_for_a_fall_on_settled_ones(bench):
    bench.label(PETS * 2)
    old, new = bench.model(range(300, 600)), bench.model(range(30))
    bench.label(PETS).push(old)
    assert "90.00% is 10 points below" in bench.label(PETS * 2).judge(new).reason


def test_copies_count_once_and_a_copy_of_a_training_image_not_at_all(bench):
    bench.label(PETS, pictures=[row % 150 for row in range(300)])
    evaluation = bench.judge(bench.model(trained_on=range(30)))
    assert (evaluation.test_images, evaluation.data.trained_on_copies) == (120, 60)


def test_held_out_answers_are_the_evidence_and_the_export_must_bear_them_out(bench):
    assert bench.push(bench.model(held_out=range(30))).accuracy == 0.9
    worse = bench.judge(bench.model(held_out=range(60)))
    assert worse.reason.startswith("80.00% is 10 points below the served version 1 (90.00%)")
    assert worse.served.newly_wrong_share == 0.1

    broken = bench.model(range(300), held_out=[])
    HeldOut.read(bench.model(held_out=[])).write(broken)
    assert "The exported model gets 0 of 43 original files right" in bench.judge(broken).reason


def test_naming_groups_lowers_held_out_answers_and_is_not_held_against_the_model(bench):
    bench.push(bench.model(held_out=range(6)))
    bench.label(PETS, groups=[row // 10 if row < 150 else row for row in range(300)])
    evaluation = bench.judge(bench.model(held_out=range(60)))
    assert (evaluation.verdict, evaluation.served.images) == ("passed", 150)


def test_a_renamed_class_is_compared_under_its_new_name(bench):
    bench.push(bench.model())
    bench.label(["it's a fox" if label == "fox" else label for label in PETS])
    options = {"renamed_classes": {"fox": "it's a fox"}}
    assert bench.judge(bench.model(), **options).verdict == "passed"
    forgetful = bench.judge(bench.model(range(2, 300, 3)), **options)
    assert '"it\'s a fox" from 100% to 0%' in forgetful.reason


@pytest.mark.parametrize(
    ("mistakes", "objection"),
    [
        ({"answers": dict.fromkeys(range(1, 60, 3), "wolf")}, None),
        ({"answers": dict.fromkeys(range(1, 240, 3), "wolf")}, "'dog' from 100% to 20%"),
        ({"wrong": range(0, 30, 3)}, "3.33 points below the served version 1"),
    ],
)
def test_a_new_class_may_compete_but_hides_no_harm(bench, mistakes, objection):
    bench.label(PETS + ["wolf"] * 100)
    old = bench.model(classes=["cat", "dog", "fox"])
    bench.label(PETS).push(old)
    evaluation = bench.label(PETS + ["wolf"] * 100).judge(bench.model(**mistakes))
    assert evaluation.blessed == (objection is None)
    assert (objection or "level with") in evaluation.reason


def test_an_override_is_for_one_model_and_is_recorded(bench):
    bench.push(bench.model())
    worse = bench.model(range(30))
    rejected = bench.judge(worse)
    code = rejected.override_code
    assert not bench.judge(bench.model(range(30)), override=code).blessed

    assert bench.push(worse, override=code).verdict == "overridden"
    assert " ".join(ModelCard.read(bench.serving / "2").overridden) == rejected.reason
    assert bench.judge(bench.model(range(30))).verdict == "passed"
    roll_back(bench.serving)
    assert not bench.judge(worse, override=code).blessed


def test_a_rolled_back_model_neither_returns_nor_sets_the_bar(bench):
    bench.push(first := bench.model(range(30)))
    bench.push(better := bench.model())
    roll_back(bench.serving)
    assert bench.judge(better).reason == "This is the model of version 2, which was rolled back."
    assert bench.judge(first).verdict == "unchanged"
    assert bench.judge(bench.model(range(30), recipe={"train.seed": 1})).verdict == "passed"


def test_a_served_version_that_cannot_be_compared_is_not_replaced_blindly(bench):
    bench.push(served := bench.model())
    (bench.serving / "1/saved_model.pb").write_bytes(b"")
    assert "version 1: its files have changed" in bench.judge(other := bench.model()).reason
    assert bench.push(served).verdict == "passed"

    (bench.serving / "7").mkdir()
    assert "version 7: pixelgate did not publish it" in bench.judge(other).reason


def test_raising_the_size_limit_for_a_new_image_needs_no_override(bench):
    served, strict, raised = bench.model(refuses=299), bench.model(refuses=299), bench.model()
    bench.label(PETS[:270]).push(served)
    with pytest.raises(InputError, match=r"refuses fox/299\.png: too large"):
        bench.label(PETS).judge(strict)
    evaluation = bench.judge(raised)
    assert (evaluation.verdict, evaluation.served.images) == ("passed", 299)


def test_the_served_version_is_scored_only_on_new_images(bench, caplog):
    served, candidate = bench.model(), bench.model([0])
    bench.label(PETS[:270]).push(served)

    def scored():
        caplog.clear()
        with caplog.at_level(logging.INFO, "pixelgate"):
            accuracy = bench.judge(candidate).accuracy
        assert accuracy == 1 - 1 / len(bench.labels)
        updates = [record.progress for record in caplog.records if hasattr(record, "progress")]
        return {update.task: update.total for update in updates}

    assert list(scored()) == ["Scoring"]
    bench.label(PETS)
    assert scored() == {"Scoring": 300, "Scoring version 1": 30}


def test_mistakes_are_sorted_into_regressions_and_suspect_labels(bench):
    bench.push(bench.model([0, 1, *range(3, 30)]))
    evaluation = bench.judge(bench.model(range(1, 30)))
    assert [image.name for image in evaluation.regressions.shown] == ["fox/2.png"]
    suspects = evaluation.suspect_labels
    assert (suspects.total, suspects.shown[0].name) == (28, "dog/1.png")
    assert evaluation.confusion_matrix() == [[91, 9, 0], [0, 90, 10], [10, 0, 90]]


def test_a_rollback_holds_until_an_image_is_added_or_part_of_its_cause_is_taken_out(bench):
    bench.label(PETS[:150]).push(bench.model())
    bench.label(PETS).push(bench.model())
    roll_back(bench.serving)
    held = bench.label([None, *PETS[1:-1], None]).judge(bench.model())
    assert held.reason.startswith("But for a few deletions, this model has the data and options")
    assert bench.judge(bench.model(recipe={"train.epochs": 2})).blessed
    assert bench.label(PETS[:270]).judge(bench.model()).blessed
    assert bench.label([*PETS, "cat"]).judge(bench.model()).blessed
