import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.evaluator.coverage import measure_coverage


def test_a_threshold_sets_aside_no_more_than_it_must():
    confidence = np.linspace(0.501, 1, 500)
    right = np.arange(500) >= 50
    for_95, for_99 = measure_coverage(confidence, right).targets
    assert (for_95.cut.coverage, for_99.cut.coverage) == (473 / 500, 454 / 500)


def test_fifty_right_answers_do_not_show_99_percent():
    for_95, for_99 = measure_coverage(np.ones(50), np.ones(50, bool)).targets
    assert (for_95.cut.coverage, for_99.cut) == (1, None)


@given(images=st.integers(1, 400), sureness=st.sampled_from([1, 30, 1e6]))
def test_every_cut_is_what_a_caller_gets_with_its_threshold(images, sureness):
    random = np.random.default_rng(images)
    confidence = random.beta(sureness, 1, images).astype(np.float32)
    right = random.random(images) < confidence
    coverage = measure_coverage(confidence, right)
    assert coverage.curve[0].coverage == 1
    for cut in filter(None, [*coverage.curve, *(target.cut for target in coverage.targets)]):
        kept = confidence.astype(float) >= cut.threshold
        assert (cut.coverage, cut.accuracy) == (kept.mean(), right[kept].mean())
