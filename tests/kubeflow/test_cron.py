from datetime import datetime, timedelta
from itertools import islice

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pixelgate import InputError
from pixelgate.pipeline.kubeflow.cron import Cron

START = datetime(2030, 1, 1) - timedelta(seconds=1)
RANGES = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)]


def members(field, low, high):
    found = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        ends = [low, high] if span == "*" else list(map(int, span.split("-")))
        assert low <= ends[0] <= ends[-1] <= high
        found |= set(range(ends[0], ends[-1] + 1, int(step or 1)))
    return found


def firings(fields, ranges, is_star):
    """By brute force, for four years."""
    minutes, hours, days, months, weekdays = (
        members(field, *limits) for field, limits in zip(fields, ranges, strict=True)
    )
    both = all if is_star(fields[2]) or is_star(fields[4]) else any
    for day in (datetime(2030, 1, 1) + timedelta(offset) for offset in range(1461)):
        weekday = day.isoweekday() in {number or 7 for number in weekdays}
        if day.month in months and both([day.day in days, weekday]):
            yield from (
                day.replace(hour=h, minute=m) for h in sorted(hours) for m in sorted(minutes)
            )


def in_crontab(text):
    return firings(text.split(), RANGES, lambda field: field.startswith("*"))


def in_kubeflow(text):
    """robfig/cron 1.2: seconds first, weekdays up to 6, and a star counts anywhere in a field."""
    seconds, *fields = text.split()
    assert seconds == "0"
    return firings(fields, [*RANGES[:4], (0, 6)], lambda field: "*" in field)


def typed_field(low, high):
    number = st.integers(low, high)
    span = st.tuples(number, number).map(lambda ends: "{}-{}".format(*sorted(ends)))
    spans = st.one_of(st.just("*"), st.just(f"{low}-{high}"), span)
    stepped = st.tuples(spans, st.integers(1, 9)).map(lambda pair: "{}/{}".format(*pair))
    return st.lists(st.one_of(number.map(str), spans, stepped), min_size=1, max_size=2).map(
        ",".join
    )


@given(
    st.tuples(*(typed_field(*limits) for limits in RANGES[2:])),
    st.sampled_from(["0 3", "*/40 2-3"]),
)
def test_kubeflow_fires_when_crontab_would_and_when_we_say(days, time):
    text = " ".join([time, *days])
    expected = list(islice(in_crontab(text), 40))
    assume(expected)
    cron = Cron.parse(text)
    assert list(islice(in_kubeflow(cron.for_kubeflow), 40)) == expected
    assert cron.firings(START, len(expected)) == expected


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("0 3 * * *", "0 0 3 * * *"),
        (" 00\t03  * * 7 ", "0 0 3 * * 0"),
        ("30 4 * JAN-mar Fri-Sun", "0 30 4 * 1,2,3 0,5,6"),
        ("0 3 1-31 * mon", "0 0 3 * * *"),
        ("@Weekly", "0 0 0 * * 0"),
    ],
)
def test_cron_as_people_type_it(typed, sent):
    assert Cron.parse(typed).for_kubeflow == sent


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("0 0 3 * * *", "five fields"),
        ("@reboot", "five fields"),
        ("0 24 * * *", "hour goes from 0 to 23"),
        ("*/0 * * * *", "minute cannot be"),
        ("0 3 L * *", "day goes from 1 to 31"),
        ("0 3 * * 5-1", "runs backwards"),
        ("0 3 30 2 *", "never comes"),
    ],
)
def test_a_bad_expression_is_explained(typed, complaint):
    with pytest.raises(InputError, match=complaint):
        Cron.parse(typed)
