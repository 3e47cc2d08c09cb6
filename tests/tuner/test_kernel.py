import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.learning.kernel import KernelRidge, Lift, fit_head


@given(
    images=st.integers(2, 60),
    groups=st.integers(1, 40),
    ridge=st.sampled_from([0.03, 0.3]),
    seed=st.integers(0, 99),
)
def test_held_out_scores_are_those_of_a_fit_without_the_group(images, groups, ridge, seed):
    """With at most 11 dimensions, there are fewer images, more images, and groups of more."""
    random = np.random.default_rng(seed)
    features, labels = random.normal(size=(images, 4)), random.integers(3, size=images)
    group_of = random.integers(groups, size=images)
    regression = KernelRidge(features, labels, 3, most_directions=3)
    lifted, targets = (
        Lift.of(features, most_directions=3)(features).astype(float),
        np.eye(3)[labels],
    )

    def weights(rows):
        system = lifted[rows].T @ lifted[rows] + ridge * np.eye(lifted.shape[1])
        return np.linalg.solve(system, lifted[rows].T @ targets[rows])

    expected = [lifted[row] @ weights(group_of != group_of[row]) for row in range(images)]
    np.testing.assert_allclose(regression.held_out(group_of, ridge), expected, atol=2e-3)
    np.testing.assert_allclose(regression.head(ridge).weights, weights(slice(None)), atol=2e-3)


def test_the_head_learns_what_no_line_can_separate():
    features = np.random.default_rng(0).normal(size=(400, 2))
    labels = (features.prod(axis=1) > 0).astype(int)
    scores = fit_head(features[:300], labels[:300], 2).scores(features[300:])
    assert np.mean(scores.argmax(axis=1) == labels[300:]) > 0.9


def test_copies_in_one_group_do_not_vouch_for_each_other():
    random = np.random.default_rng(0)
    features = np.repeat(random.normal(size=(100, 200)), 2, axis=0)
    labels = np.repeat(random.integers(2, size=100), 2)

    def accuracy(groups):
        scores = KernelRidge(features, labels, 2).held_out(groups)
        return np.mean(scores.argmax(axis=1) == labels)

    assert accuracy(np.arange(200)) > 0.95
    assert accuracy(np.arange(200) // 2) < 0.65
