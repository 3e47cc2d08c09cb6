import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.evaluator.report.axis import Axis
from tests.browser import page  # noqa: F401
from tests.evaluator.bench import Bench

MARKUP = ["<script>document.title='x'</script>", '"><img src=x> & {{ 7 }}' + " long" * 30]


def open_report(page, path):  # noqa: F811
    page.goto(path.as_uri())
    assert page.problems == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for width in (400, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 200])
def test_class_names_stay_text_and_the_page_fits(page, tmp_path, classes):  # noqa: F811
    names = [*MARKUP, *(f"class {number}" for number in range(classes - 2))]
    bench = Bench(tmp_path).label(names * (600 // classes))
    bench.push(bench.model(range(0, 600, 7)))
    open_report(page, bench.report(bench.model(range(0, 600, 3))))

    assert page.inner_text("h1") == "Rejected"
    assert page.locator("script").count() == 0
    listed = page.locator(".classes").first.locator("th:first-child").all_text_contents()
    assert sorted(listed[1:]) == sorted(names)
    assert page.locator("figure").count() >= 32


@pytest.mark.slow
def test_a_real_runs_report_opens_with_its_verdict(page, published):  # noqa: F811
    open_report(page, published.result.report)
    assert page.inner_text("h1") == "Published as version 1"
    assert page.locator("polyline").count() == 5


def test_the_json_beside_the_report_has_the_runs_figures(published):
    result = published.result
    figures = json.loads(result.report.with_name("evaluation.json").read_text())
    assert (figures["accuracy"], figures["classes"]) == (result.accuracy, result.classes)
    assert f"{result.accuracy:.2%}" in result.report.read_text()


@given(st.lists(st.floats(0, 1e6), min_size=1))
def test_an_axis_covers_its_values_with_a_few_ticks(values):
    axis = Axis(values, 10, 110)
    assert all(10 <= axis(value) <= 110 for value in values)
    assert 2 <= len(axis.ticks) <= 8
    assert axis.ticks[0] >= 0
