"""The checks on scores, given who is right on which image."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binomtest, norm
from sklearn import metrics as reference

from pixelgate import Config, InputError
from pixelgate.components.evaluator import metrics
from pixelgate.components.evaluator.floors import beats_guessing, floor_checks
from pixelgate.components.evaluator.gate import Gate
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing, pair


def pairing(labels, ours, theirs, version=1):
    return Pairing(version, np.arange(len(labels)), labels, ours, theirs, ours * 1.0 - theirs)


def gate(labels, ours, theirs, routine=True, earlier=(), **options):
    classes = list(map(str, range(labels.max() + 1)))
    served, settled = pairing(labels, ours, theirs), np.ones(len(labels), bool)
    return Gate(GateOptions(**options), classes, served, settled, routine, earlier)


def passes(gate):
    return all(check.passed for check in gate.checks())


def in_a_row(images, served_wrong, wrong, **options):
    """Both are wrong on their first so many images, which cycle through ten classes."""
    rows = np.arange(images)
    return gate(rows % 10, rows >= wrong, rows >= served_wrong, **options)


def retrains(random, images, accuracy=0.85):
    """Who is right, for models that share the easy images and disagree on about 12%."""
    ease = random.normal(size=images)
    while True:
        yield 0.85 * ease + 0.527 * random.normal(size=images) > norm.isf(accuracy)


@pytest.mark.parametrize("images", [100, 1000])
def test_a_year_of_equal_retrains_passes_whatever_the_luck_of_the_best(images):
    random, labels, passed = np.random.default_rng(0), np.arange(images) % 10, []
    for _ in range(5):
        models = retrains(random, images)
        published = [next(models)]
        for ours in islice(models, 52):
            rivals = [*published[-4:-1], max(published, key=np.mean)]
            earlier = [pairing(labels, ours, theirs) for theirs in rivals]
            passed.append(passes(gate(labels, ours, published[-1], earlier=earlier)))
            published += [ours] * passed[-1]
    assert np.mean(passed) >= 0.95


@pytest.mark.parametrize(("images", "points"), [(10_000, 2), (1000, 6)])
def test_a_worse_routine_retrain_is_rejected_where_the_images_can_show_it(images, points):
    labels, passed = np.arange(images) % 10, []
    for seed in range(50):
        served = next(retrains(np.random.default_rng(seed), images))
        _, worse = islice(retrains(np.random.default_rng(seed), images, 0.85 - points / 100), 2)
        passed.append(passes(gate(labels, worse, served)))
    assert np.mean(passed) <= 0.04


@pytest.mark.parametrize(
    ("served_wrong", "wrong", "passed"),
    [(1500, 1615, True), (1500, 1616, False), (70, 150, False), (70, 90, True), (0, 5, True)],
)
def test_the_margin_shrinks_with_the_error_rate(served_wrong, wrong, passed):
    assert passes(in_a_row(10_000, served_wrong, wrong)) == passed


@given(st.integers(20, 80), st.integers(0, 4))
def test_chance_excuses_a_routine_retrain_but_not_new_settings_or_a_set_margin(images, wrong):
    assert passes(routine := in_a_row(images, wrong, wrong + 1))
    assert not list(routine.cautions())
    assert not passes(in_a_row(images, wrong, wrong + 1, margin=0.01))
    assert not passes(changed := in_a_row(images, wrong, wrong + 1, routine=False))
    assert "Judge the change on more images" in next(changed.cautions())


def test_a_large_test_set_gets_no_caution():
    assert not list(in_a_row(10_000, 1500, 1550, routine=False).cautions())


def test_new_settings_are_not_published_on_lucky_near_ties():
    labels = np.arange(200) % 2
    theirs = np.where(np.eye(2)[labels], 0.95, 0.05)
    ours = theirs.copy()
    ours[:40] = np.where(np.eye(2)[labels[:40]], 0.51, 0.49)
    both = (metrics.Answers("ab", np.arange(200), each) for each in (ours, theirs))
    served = pair(*both, 1, labels, "ab")
    check = Gate(GateOptions(), "ab", served, np.ones(200, bool), False).against_served()
    assert (served.change, check.passed) == (0, False)


@given(st.integers(0, 1000), st.floats(0.3, 3))
def test_no_temperature_earns_credit(seed, temperature):
    random = np.random.default_rng(seed)
    logits, labels = random.normal(size=(30, 3)), random.integers(3, size=30)
    both = (metrics.Answers("abc", np.arange(30), softmax(logits / t, 1)) for t in (temperature, 1))
    np.testing.assert_allclose(pair(*both, 1, labels, "abc").credit_change, 0, atol=1e-6)


@pytest.mark.parametrize(
    ("found", "false_alarms", "passed"), [(4, 4, True), (0, 0, False), (1, 40, False)]
)
def test_a_rare_class_counts_towards_beating_guessing(found, false_alarms, passed):
    labels = np.repeat([1, 0], [9, 291])
    predictions = np.repeat([1, 0, 1, 0], [found, 9 - found, false_alarms, 291 - false_alarms])
    check = beats_guessing(labels, predictions)
    assert (check.passed, "balanced" in check.finding) == (passed, True)


def test_losing_the_rare_classes_is_rejected_though_accuracy_holds():
    labels = np.repeat(np.arange(6), [2000, 4, 4, 4, 4, 4])
    failed = [
        c.name for c in gate(labels, labels == 0, np.arange(2020) > 20).checks() if not c.passed
    ]
    assert failed == ["Rare classes count"]


@pytest.mark.parametrize(("images", "classes"), [(10_000, 200), (1000, 10)])
def test_a_lost_class_is_rejected_though_accuracy_rose(images, classes):
    labels, served = np.arange(images) % classes, np.random.default_rng(0).random(images) < 0.8
    checks = list(gate(labels, labels != 7, served).checks())
    assert [check.passed for check in checks] == [True, False]
    assert "'7' from" in checks[1].finding


def test_a_fall_that_chance_could_explain_passes_but_is_named():
    labels = np.arange(40) % 10
    *_, check = gate(labels, labels != 7, labels != 2).checks()
    assert check.passed
    assert "too few images to rule out chance: '7' from 100% to 0%." in check.finding


def test_a_few_points_traded_between_classes_are_no_loss():
    labels, few = np.arange(10_000) % 10, np.arange(10_000) < 500
    assert passes(gate(labels, ~(few & (labels == 3)), ~(few & (labels == 5))))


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
    [floor] = floor_checks(metrics.measure(answers, labels, {}), options)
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
