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


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_configuration_reference_is_current():
    assert reference.PAGE.read_text() == reference.current_page(), "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_keys_and_files_that_exist(page):
    text, keys = page.read_text(), dict(option_fields(Config))
    sections = "|".join({key.partition(".")[0] for key in keys if "." in key})
    named = re.findall(rf"(?:`|--set )((?:{sections})\.\w+)[`=:]", text)
    not_keys = {
        "model.onnx",
        "model.tflite",
        "model.keras",
        "model.safetensors",
        "train.csv",
        "train.npz",
    }
    assert {key for key in named if not any(k.startswith(key) for k in keys)} <= not_keys
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_example_configuration_loads(tmp_path):
    (tmp_path / "my.yaml").write_text(examples("docs/configuration.md", "yaml")[0])
    config = Config.load(tmp_path / "my.yaml")
    assert (config.model.name, config.train.epochs) == ("small-cnn", 3)


@pytest.mark.parametrize("page", ["docs/configuration.md", "docs/architecture.md"])
def test_a_python_example_publishes_a_model(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(examples(page, "python")[0], {})
    assert list(tmp_path.glob("*/serving/*/1/saved_model.pb"))
