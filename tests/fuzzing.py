"""For the tests that feed damaged input to our parsers."""

import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def fuzz(examples):
    """`FUZZ_FACTOR=20 pytest -m fuzz` tries twenty times as many."""
    chosen = settings(
        max_examples=examples * int(os.environ.get("FUZZ_FACTOR", 1)),
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )
    return lambda test: pytest.mark.fuzz(chosen(test))


@st.composite
def damaged(draw, *originals):
    """One of `originals` with a few bytes changed, added or lost, and perhaps cut short."""
    content = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(0, 4))):
        # Formats keep their structure at the two ends.
        at = draw(st.integers(-60, 250) | st.integers(0, len(content))) % (len(content) or 1)
        replacement = draw(st.binary(min_size=1, max_size=1) | st.binary(max_size=4))
        content[at : at + 1] = replacement
    return bytes(content[: draw(st.none() | st.integers(0, len(content)))])
