import csv
import json
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.evaluator import report
from pixelgate.components.evaluator.advice import _go_back, advise
from pixelgate.components.evaluator.changes import _in_settings
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.report import exhibits
from pixelgate.components.evaluator.report.axis import Axis
from pixelgate.components.evaluator.report.filters import in_common
from pixelgate.components.example_gen.sources.layout import root_of_names
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.info import ModelInfo
from pixelgate.pipeline.config.schema import Config
from tests.browser import page  # noqa: F401
from tests.evaluator.bench import Bench

MARKUP = ["<script>document.title='x'</script>", '"><img src=x> & {{ 7 }}' + " long" * 30]
PETS = ["cat", "dog", "=fox"] * 100
LONG_NAMES = [
    f"{prefix}{number}{suffix}"
    for prefix, suffix in [
        ("Tomato___Spider_mites_Two-spotted_spider_mite_", ""),
        ("Томаты_поражённые_ранней_гнилью_", "_стадии"),
        ("トマトの葉に見られる初期の病気の症状その", ""),
        ("Averyveryverylongnamewithnoplacetobreak", "andmoreafterit"),
    ]
    for number in range(10)
]
# The texts of those elements that can be read whole, with no scrolling sideways.
READABLE = """elements => elements.filter(element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const text = range.getBoundingClientRect(), printing = matchMedia("print").matches;
    for (let box = element; box; box = box.parentElement) {
        const edges = box.getBoundingClientRect(), style = getComputedStyle(box);
        if (style.display == "inline") continue;
        const isClipped = printing || style.overflowY == "hidden";
        if (text.left < edges.left - 1 || text.right > edges.right + 1) return false;
        if (isClipped && text.bottom > edges.bottom + 1) return false;
        if (style.overflowY == "auto" && !printing && box.scrollWidth > box.clientWidth) break;
    }
    return text.width > 0;
}).map(element => element.textContent)"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def open_report(page, path):  # noqa: F811
    page.goto(path.as_uri())
    assert page.problems == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for width in (390, 1280):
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
    assert page.locator("figure").count() >= 24


@pytest.mark.slow
def test_forty_long_names_are_whole_on_a_phone_on_a_desk_and_in_print(page, tmp_path):  # noqa: F811
    bench = Bench(tmp_path).label(LONG_NAMES * 10)
    bench.push(bench.model(range(0, 400, 7)))
    open_report(page, bench.report(bench.model(range(0, 400, 3))))

    for media, width in ("screen", 390), ("screen", 1280), ("print", 718):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        for names in ".classes tbody th", ".matrix th bdi":
            assert sorted(page.locator(names).evaluate_all(READABLE)) == sorted(LONG_NAMES)
        assert "vs v1" in page.locator(".classes thead th").evaluate_all(READABLE)
        assert page.locator(".command span").last.bounding_box()["height"] < 25
        assert min(text.bounding_box()["height"] for text in page.locator("svg text").all()) > 10

    path = page.locator("figcaption .path").first
    path.click()
    assert page.evaluate("getSelection().toString()") == path.text_content()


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


def test_a_rejection_says_what_is_served_then_the_cause_the_cure_and_last_the_override(tmp_path):
    bench = Bench(tmp_path).label(PETS[:270])
    bench.push(bench.model(recipe={"train.epochs": 4.0}))
    worse = bench.label(PETS).model(range(60), recipe={"train.epochs": 1.0, "train.shift": 0.5})
    text = re.sub("<.*?>", "", bench.report(worse).read_text())

    in_order = [
        "Nothing was published, and version 1 is still served.",
        "train.epochs went from 4 to 1.",
        "Added 30 images: cat (10), dog (10), =fox (10).",
        "settings of version 1. Leave out train.shift. Add: --set train.epochs=4",
        "pixelgate check &#39;/my photos&#39; --labels",
        "--set gate.override=",
    ]
    assert sorted(in_order, key=text.index) == in_order
    flags = shlex.split(advise(Evaluation.read(tmp_path))[0].command)
    assert Config.load(None, flags[1::2]).train.epochs == 4


def test_the_advice_brings_back_the_image_size_and_a_network_that_was_automatic(published):
    served = ModelInfo.read(published.result.model_dir)
    settings = served.settings | {"model": {"name": "cnn"}}
    model = served.model_copy(update={"shape": ImageShape(32, 64, 3), "settings": settings})
    flags = shlex.split(_go_back(1, _in_settings(served, model)).command)
    config = Config.load(None, flags[1::2])
    assert (*config.images.size, config.images.channels) == served.shape == (8, 8, 1)
    assert config.model.name == "small-cnn"


def test_trials_show_once_what_they_share():
    trials = [{"name": "a", "ridge": 1}, {"name": "a", "ridge": 2}, {"name": "a"}]
    assert in_common(trials) == {"name": "a"}


def test_a_fall_that_passes_as_chance_gets_no_tick(tmp_path):
    bench = Bench(tmp_path).label(PETS[:60])
    bench.push(bench.model([1, 2, 4, 5]))
    text = bench.report(bench.model([0, 3, 6, 9]), published_as=2).read_text()

    evaluation = Evaluation.read(tmp_path)
    [doubt] = evaluation.doubts
    assert evaluation.verdict == "passed"
    assert "'cat' from 100% to 80%" in doubt
    assert text.count('<li class="doubt">') == 1
    assert "Version 1, replaced" in text
    assert "served version" not in text


def test_a_gallerys_file_lists_all_of_its_images_by_their_full_paths(tmp_path):
    bench = Bench(tmp_path).label(PETS)
    bench.push(bench.model())
    assert "12 of 26" in bench.report(bench.model(range(26))).read_text()
    rows = rows_of(tmp_path / "newly_wrong.csv")
    assert {row["path"] for row in rows} == {f"/my photos/{PETS[n]}/{n}.png" for n in range(26)}
    assert {row["label"] for row in rows} == {"cat", "dog", "'=fox"}


@pytest.mark.parametrize(
    ("data", "root"),
    [
        ("/data/photos.zip", "/data/photos.zip"),
        ("/data/labels.csv", "/data"),
        ("/data/annotations/train.json", "/data"),
        ("s3://bucket/set/labels.csv", "s3://bucket/set"),
        ("digits", ""),
    ],
)
def test_names_are_relative_to_the_folder_or_archive_that_holds_the_images(data, root):
    assert root_of_names(data, Path(data.removeprefix("s3:/"))) == root


def test_a_real_runs_report_names_its_data_and_its_workdir(published):
    text = re.sub("<.*?>", "", published.result.report.read_text())
    assert f"Data{published.data}" in text
    assert f"Workdir{published.workdir}" in text
    assert Evaluation.read(published.result.report.parent).data.root == str(published.data)


def test_a_mistake_stands_beside_its_look_alikes_and_a_copy_beside_its_original(tmp_path):
    """An image's shade is its row."""
    pictures = [*range(150)]
    pictures[3], pictures[7], pictures[8] = 0, 4, 4
    bench = Bench(tmp_path).label(PETS[:150], pictures)
    bench.report(bench.model([20], trained_on=[17, 19, 22, *range(100, 150)]))

    evaluation = Evaluation.read(tmp_path)
    [mistake] = evaluation.mistakes_shown
    assert {image.row for image in mistake.nearest} == {17, 19, 22}
    assert [[image.row for image in each] for each in evaluation.copies] == [[8, 4, 7], [0, 3]]
    assert len(rows_of(tmp_path / "copies.csv")) == 5


def test_a_large_matrix_keeps_the_classes_that_are_confused(tmp_path):
    bench = Bench(tmp_path).label([f"{number:03}" for number in range(200)] * 2)
    classes, rows = bench.judge(bench.model(answers={150: "199"})).most_confused(40)
    assert (len(classes), classes[-2:], rows[-2][-2:]) == (40, ["150", "199"], [1, 1])


def test_a_fault_in_drawing_leaves_the_verdict_and_a_plain_page(tmp_path, monkeypatch, caplog):
    def fail(*arguments, **options):
        raise ValueError("a fault")

    bench = Bench(tmp_path).label(PETS)
    model = bench.model([0], trained_on=range(200, 300))
    monkeypatch.setattr(exhibits, "fixed_features", fail)
    monkeypatch.setattr(exhibits, "read_rows", fail)
    assert "Confusion matrix" in bench.report(model).read_text()
    assert "Could not make the thumbnails" in caplog.text

    monkeypatch.setattr(report, "_render", fail)
    assert "<h1>Passed the gate</h1>" in bench.report(model).read_text()
    assert Evaluation.read(tmp_path).blessed


@given(st.lists(st.floats(0, 1e6), min_size=1))
def test_an_axis_covers_its_values_with_a_few_ticks(values):
    axis = Axis(values, 10, 110)
    assert all(10 <= axis(value) <= 110 for value in values)
    assert 2 <= len(axis.ticks) <= 8
    assert axis.ticks[0] >= 0
