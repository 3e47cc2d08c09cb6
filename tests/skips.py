"""A pytest plugin that fails any skip whose reason the pattern in EXPECTED_SKIPS does not match.

CI sets it, so that a server that failed to install cannot pass for a green run.
"""

import os
import re

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_unexpected((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_unexpected((yield))


def _failed_if_unexpected(report):
    expected = os.environ.get("EXPECTED_SKIPS")
    if expected and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if not re.search(expected, reason):
            report.outcome = "failed"
            report.longrepr = f"EXPECTED_SKIPS does not expect this. {reason}"
    return report
