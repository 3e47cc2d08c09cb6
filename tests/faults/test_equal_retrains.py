"""No lucky version keeps its equals out."""

import pytest

from tests.evaluator.test_accidents import FIRST, Site


@pytest.mark.faults
def test_equal_retrains_pass_week_after_week(tmp_path):
    site = Site(tmp_path)
    site.file_each(0, FIRST)
    for week in range(12):
        site.file_each(FIRST + week, FIRST + week + 1)
        assert site.publishes()["version"] == week + 1
