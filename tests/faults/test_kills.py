"""kill -9 at 34 seeded moments. tests/pusher/kills.py tries every moment of a version's move."""

from functools import partial

import pytest

from tests.faults.moments import FINISH, START, at, kill

KILLS = {
    START: 1,
    "ExampleGen": 4,
    "Reviewer": 2,
    "Transform": 3,
    "Tuner": 2,
    "Trainer": 6,
    "Evaluator": 4,
    "Pusher": 4,
    FINISH: 5,
}
ROLLBACK_KILLS = 3
IN_CI = ("Trainer", 2)


@pytest.mark.parametrize(
    ("stage", "part"),
    [
        pytest.param(*case, marks=pytest.mark.slow if case == IN_CI else pytest.mark.faults)
        for case in [(stage, part) for stage, kills in KILLS.items() for part in range(kills)]
    ],
)
def test_a_killed_run_leaves_a_model_served_and_the_next_finishes_it(night, stage, part):
    moment = night.moment(stage, part, KILLS[stage])
    assert night.run(fault=partial(at, night.root, moment, kill)).was_killed
    night.finish()


@pytest.mark.faults
@pytest.mark.parametrize("part", range(ROLLBACK_KILLS))
def test_a_killed_rollback_leaves_a_model_served_and_the_next_finishes_it(night, part):
    moment = night.moment(START, part, ROLLBACK_KILLS, "rollback")
    assert night.rollback(fault=partial(at, night.root, moment, kill)).was_killed
    if night.served("rollback") == 2:
        assert night.rollback().status == 0
    assert night.served("rollback") == 3
