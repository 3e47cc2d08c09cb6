import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate import Config, InputError
from pixelgate.pipeline.config.loading import RECIPES

CLEAN = b"name: '007'\nmodel:\n  name: mlp\ntrain:\n  learning_rate: 0.001\n  flip: false\n"


@pytest.fixture
def load(tmp_path):
    def load(content, *overrides):
        (tmp_path / "config.yaml").write_bytes(content)
        return Config.load(tmp_path / "config.yaml", overrides)

    return load


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_names_its_network(recipe):
    assert Config.load(recipe).model.name


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.decode().encode("utf-16"),
        CLEAN.replace(b" ", "\N{NO-BREAK SPACE}".encode()),
        b"Name: 007\nMODEL: {name: MLP}\nTrain:\n    learning-rate: 1e-3\n\n    flip: No\ngate:\n",
        b"name: 007\nmodel.name: mlp\ntrain.learning_rate: .001\ntrain.flip: off # digits\n",
    ],
)
def test_a_file_as_people_type_it_equals_the_clean_one(load, content):
    assert load(content) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"train:\n  epocs: 3", "config.yaml: unknown key train.epocs. Did you mean train.epochs?"),
        (b"epochs: 3", "Did you mean train.epochs?"),
        (b"trian:\n  epochs: 3", "Did you mean train?"),
        (b"model: mlp", "model is a section; set a key in it, such as model.name"),
        (b"train:\n  epochs: -1", "config.yaml: train.epochs cannot be '-1'"),
        (b"train:\n  learning_rate: nan", "train.learning_rate cannot be 'nan'"),
        (b"train:\n  seed: 1\ntrain:\n  epochs: 2", "line 3: train is set twice"),
        (b"train.seed: 1\ntrain:\n  seed: 2", "train.seed is set twice"),
        (b"train:\n\tepochs: 2", "line 2.*not tabs"),
        (b"name: ../up", "name cannot be '../up'"),
        (b"name: caf\xe9", "not text in UTF-8"),
        (b"- a list", "key: value"),
        (b"recipe: none", "The recipes are"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_overrides_beat_the_file_and_the_file_beats_its_recipe(load):
    config = load(b"recipe: mnist-cnn\ntrain: {epochs: 2, seed: 5}", "train.seed=6")
    assert (config.train.batch_size, config.train.epochs, config.train.seed) == (256, 2, 6)


def test_null_brings_back_the_automatic_choice():
    assert Config.load("mnist-cnn", ["train.epochs=null"]).train.epochs is None


def test_only_a_chosen_network_replaces_that_of_the_recipe(load):
    assert load(b"recipe: mnist-cnn\nmodel:\n  file:").model.name == "cnn"
    assert load(b"recipe: mnist-cnn\nmodel:\n  file: mine.keras").model.name is None


def test_an_override_may_start_at_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Config.load(None, ["model.file=~/mine.keras"]).model.file == tmp_path / "mine.keras"


def test_paths_in_a_file_count_from_its_folder(load, tmp_path):
    config = load(b"data: photos\nworkdir: out\nmodel: {function: 'net.py:build'}")
    assert (config.data, config.workdir) == (f"{tmp_path}/photos", tmp_path / "out")
    assert config.model.function == f"{tmp_path}/net.py:build"
    assert load(b"data: digits").data == "digits"


@given(st.sampled_from(["train.epochs", "images.size", "name", "beam_args", "model"]), st.text())
def test_any_override_loads_or_is_refused_by_key(key, value):
    try:
        assert isinstance(Config.load(None, [f"{key}={value}"]), Config)
    except InputError as error:
        assert key in str(error)
