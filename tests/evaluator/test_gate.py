"""The checks on scores, given who is right on which image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from benchmarks.gate_simulation import World, passes, rates
from pixelgate import Config, InputError
from pixelgate.components.evaluator import metrics
from pixelgate.components.evaluator.gate import Gate


def gate(images, served_wrong, wrong, classes=10):
    """Both are wrong on their first so many images, which cycle through the classes."""
    world = World(np.random.default_rng(0), images, classes)
    return world.gate(world.rows >= wrong, world.rows >= served_wrong)


@pytest.mark.parametrize("classes", [10, 200])
def test_noise_passes_and_two_points_worse_does_not(classes):
    passed, rejected = rates(10_000, classes, trials=300)
    assert passed >= 0.9
    assert rejected >= 0.98  # 300 trials; the benchmark has enough to show 0.99.


@pytest.mark.parametrize(
    ("served_wrong", "wrong", "passed"),
    [(1500, 1615, True), (1500, 1616, False), (70, 150, False), (70, 90, True), (0, 5, True)],
)
def test_the_margin_shrinks_with_the_error_rate(served_wrong, wrong, passed):
    assert passes(gate(10_000, served_wrong, wrong)) == passed


@given(st.integers(20, 80), st.integers(0, 4))
def test_a_small_test_set_never_excuses_a_lower_score(images, served_wrong):
    small = gate(images, served_wrong, served_wrong + 1)
    assert not passes(small)
    assert "too small to tell" in next(small.cautions())


def test_a_large_test_set_gets_no_caution():
    assert not list(gate(10_000, 1500, 1550).cautions())


def test_a_high_score_that_guessing_matches_is_rejected():
    world = World(np.random.default_rng(0), 1000, 2)
    world.per_class[0].test_images, world.per_class[1].test_images = 950, 50
    check = next(world.gate(world.rows >= 45, world.rows >= 45).checks())
    assert not check.passed
    assert "is not shown to beat always guessing the commonest class (95.00%" in check.finding


@pytest.mark.parametrize(("images", "classes"), [(10_000, 200), (1000, 10)])
def test_a_lost_class_is_rejected_though_accuracy_rose(images, classes):
    world = World(np.random.default_rng(0), images, classes)
    served = world.random.random(images) < 0.8
    checks = list(world.gate(world.labels != 7, served).checks())
    assert [check.passed for check in checks] == [True, True, False]
    assert "'7' from" in checks[2].finding


def test_a_fall_that_chance_could_explain_passes_but_is_named():
    world = World(np.random.default_rng(0), 40, 10)
    *_, check = world.gate(world.labels != 7, world.labels != 2).checks()
    assert check.passed
    assert "too few images to rule out chance: '7' from 100% to 0%." in check.finding


def test_a_few_points_traded_between_classes_are_no_loss():
    world = World(np.random.default_rng(0), 10_000, 10)
    few = world.rows < 500
    assert passes(world.gate(~(few & (world.labels == 3)), ~(few & (world.labels == 5))))


@pytest.mark.parametrize(
    ("setting", "objection"),
    [
        ("min_accuracy=0.75", None),
        ("min_accuracy=76%", "75.00% is below gate.min_accuracy (76.00%)"),
        ("min_recall=0.6", "'dog' has 50.0% of the 60.0% required"),
        ("min_class_recall={cat: 1, dog: 50%}", None),
        ("min_class_recall={Cat: 0.5}", "'Cat' is not a class"),
    ],
)
def test_floors(setting, objection):
    labels, predictions = np.repeat([0, 1], 100), np.repeat([0, 1], [150, 50])
    answers = metrics.Answers(["cat", "dog"], np.arange(200), np.eye(2)[predictions])
    options = Config.load(None, [f"gate.{setting}"]).gate
    _, floor = Gate(options, metrics.measure(answers, labels, {})).checks()
    assert floor.passed == (objection is None)
    assert (objection or "reaches") in floor.finding


@pytest.mark.parametrize("value", ["90", "x%", "-1%"])
def test_a_floor_that_is_no_share_names_its_key(value):
    with pytest.raises(InputError, match=r"gate\.min_accuracy cannot be"):
        Config.load(None, [f"gate.min_accuracy={value}"])


@given(st.integers(0, 1000), st.integers(2, 6), st.integers(1, 60))
def test_the_figures_agree_with_scikit_learn(seed, classes, images):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=images)
    probabilities = random.dirichlet(np.ones(classes), images)
    answers = metrics.Answers(list("abcdef")[:classes], np.arange(images), probabilities)
    scores = metrics.measure(answers, labels, {})

    pair, every = (labels, answers.predictions), {"labels": range(classes)}
    expected = reference.precision_recall_fscore_support(*pair, **every, zero_division=np.nan)
    found = np.array([(each.precision, each.recall) for each in scores.per_class], float)
    np.testing.assert_allclose(found.T, expected[:2])
    matrix = reference.confusion_matrix(*pair, **every)
    assert metrics.confusions(*pair) == [(a, p, n) for (a, p), n in np.ndenumerate(matrix) if n]
    assert scores.interval == binomtest(matrix.trace(), images).proportion_ci(method="wilson")


def test_calibration_error_weighs_each_bin_by_its_images():
    probabilities = np.repeat([[0.9, 0.1], [0.55, 0.45]], [30, 10], axis=0)
    labels = np.repeat([0, 1, 0], [21, 9, 10])
    scores = metrics.measure(metrics.Answers("ab", np.arange(40), probabilities), labels, {})
    assert scores.calibration_error == pytest.approx(0.75 * (0.9 - 0.7) + 0.25 * (1 - 0.55))
