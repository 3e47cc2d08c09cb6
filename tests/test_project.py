"""What holds for the project as a whole: its docs are true."""

import re
from pathlib import Path

import pytest

from pixelgate import Config
from pixelgate.pipeline.config.loading import option_fields
from tests.pipeline import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"
FILE_SUFFIXES = (".onnx", ".tflite", ".keras", ".safetensors", ".csv", ".npz", ".txt")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_configuration_reference_is_current():
    assert reference.PAGE.read_text() == reference.current_page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_keys_files_and_headings_that_exist(page):
    text, keys = page.read_text(), dict(option_fields(Config))
    sections = "|".join({key.partition(".")[0] for key in keys if "." in key})
    named = re.findall(rf"(?:`|--set )((?:{sections})\.\w+)[`=:]", text)
    named = [key for key in named if not key.endswith(FILE_SUFFIXES)]
    assert [key for key in named if not any(k.startswith(key) for k in keys)] == []
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def test_the_example_configuration_loads(tmp_path):
    (tmp_path / "my.yaml").write_text(examples("docs/configuration.md", "yaml")[0])
    config = Config.load(tmp_path / "my.yaml")
    assert (config.model.name, config.train.epochs) == ("small-cnn", 3)


@pytest.mark.parametrize("page", ["docs/configuration.md", "docs/architecture.md"])
def test_a_python_example_publishes_a_model(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples(page, "python")[0], {})
    assert list(tmp_path.glob("*/serving/*/1/saved_model.pb"))
