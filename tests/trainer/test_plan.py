import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.networks.defaults import Defaults


def plan(images=1000, replicas=1, **options):
    return make_plan(TrainOptions(**options), Defaults(), images, replicas)


@given(st.integers(2, 10**7), st.integers(1, 8), st.none() | st.integers(1, 4096))
def test_every_device_gets_an_equal_share_of_a_batch(images, replicas, batch_size):
    made = plan(images, replicas, batch_size=batch_size)
    assert made.batch_size % replicas == 0
    assert made.steps * made.batch_size >= images


def test_the_shorter_of_epochs_and_steps_counts():
    assert plan(batch_size=100, epochs=3).steps == 30
    assert plan(batch_size=100, epochs=3, max_steps=7).steps == 7
    assert plan(batch_size=100, max_steps=7000).steps == 7000


def test_scaling_multiplies_the_batch_and_the_learning_rate():
    made = plan(replicas=4, batch_size=10, learning_rate=0.1, scale_learning_rate=True)
    assert (made.batch_size, made.learning_rate) == (40, pytest.approx(0.4))


def test_the_exponential_schedule_is_a_staircase():
    made = plan(schedule="exponential", learning_rate=1, decay_steps=10, max_steps=30)
    assert [made.learning_rate_at(step) for step in (0, 9, 10, 29)] == [1, 1, 0.5, 0.25]


@given(st.integers(1, 500), st.floats(0, 1), st.sampled_from(["cosine", "linear"]))
def test_an_annealed_schedule_rises_to_its_peak_and_then_falls(steps, share, schedule):
    made = plan(schedule=schedule, learning_rate=1, max_steps=steps, warmup_share=share)
    rates = np.array([made.learning_rate_at(step) for step in range(steps)])
    peak = rates.argmax()
    assert rates[peak] == 1
    assert rates.min() > 0
    assert (np.diff(rates[: peak + 1]) >= 0).all()
    assert (np.diff(rates[peak:]) <= 0).all()
