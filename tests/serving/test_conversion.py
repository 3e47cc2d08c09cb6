"""ONNX, LiteRT and Keras files, and `pixelgate export`."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from zipfile import ZipFile

import keras
import numpy as np
import pytest
import tensorflow as tf
from onnxruntime import InferenceSession
from PIL import ExifTags, Image

from pixelgate import InputError, PixelgateError, run
from pixelgate.components.conversion import keras_file, litert_file, onnx_file
from pixelgate.components.conversion.convert import RefusedError, add_formats, convert
from pixelgate.components.conversion.source import Source
from pixelgate.components.conversion.stock_layers import in_stock_layers
from pixelgate.components.conversion.trial import Trial, try_out
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.info import TRAINED_ON_FILE
from pixelgate.components.model.options import FILE_NAMES
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.catalog import NETWORKS
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import served_version
from pixelgate.pipeline.workdir import labelled
from pixelgate.pipeline.workdir.layout import Workdir
from tests.serving.servers import IMAGES
from tests.support import CLASSES, cli, encode, quick_config
from tests.test_project import examples as examples_in
from tests.trainer.conftest import inputs_of, new_job  # noqa: F401
from tests.trainer.jobs import SUBCLASSED, train

LOADERS = {"onnx": onnx_file.load, "litert": litert_file.load, "keras": keras_file.load}


@pytest.fixture(scope="module")
def source(published):
    with closing(Source(published.result.model_dir)) as opened:
        yield opened


@pytest.fixture(scope="module")
def examples(published):
    workdir = Workdir.published(published.workdir)
    return labelled.test_images_of(workdir, served_version(workdir.serving))


def class_names(path):
    if path.suffix == ".onnx":
        return json.loads(InferenceSession(path).get_modelmeta().custom_metadata_map["classes"])
    return json.loads(ZipFile(path).read("classes.json"))


@pytest.mark.parametrize("kind", FILE_NAMES)
def test_a_file_answers_as_the_saved_model_does(kind, source, examples, expected, tmp_path):
    path = tmp_path / FILE_NAMES[kind]
    trial = convert(source, kind, path, examples, margin=None)
    assert trial.test_images > 0
    assert trial.accuracy == trial.original_accuracy > 0.9
    found = LOADERS[kind.removesuffix("-int8")](path)(IMAGES[..., None])
    np.testing.assert_allclose(found, expected["probabilities"], atol=0.05 if "8" in kind else 1e-5)
    assert class_names(path) == sorted(CLASSES)
    bytes_for_a_weight = path.stat().st_size / source.info.parameters
    assert bytes_for_a_weight < 1.5 if "int8" in kind else bytes_for_a_weight > 3.9
    if kind == "keras":
        assert b"pixelgate" not in ZipFile(path).read("config.json")


@pytest.mark.parametrize("runtime", [onnx_file, litert_file])
def test_in_int8_one_huge_activation_does_not_drown_the_others(runtime, tmp_path):
    random = np.random.default_rng(0)
    kernel, scale = random.normal(size=(64, 64)).astype("f4"), np.full(64, 1 / 255, "f4")
    kernel[0], scale[0] = 0, 10
    spec = tf.TensorSpec([None, 64], tf.uint8, "pixels")
    dense = tf.function(lambda x: [tf.abs(tf.cast(x, tf.float32) * scale) @ kernel])
    info = SimpleNamespace(classes=[])
    source = SimpleNamespace(frozen=dense.get_concrete_function(spec), pixels_spec=spec, info=info)
    runtime.write(source, path := tmp_path / "model", int8=True)
    assert path.stat().st_size < kernel.nbytes / 2
    pixels = random.integers(256, size=(2, 64), dtype=np.uint8)
    np.testing.assert_allclose(runtime.load(path)(pixels), pixels * scale @ kernel, atol=0.15)


def test_a_file_that_fails_its_trial_replaces_nothing(source, examples, tmp_path, monkeypatch):
    load = onnx_file.load
    monkeypatch.setattr(onnx_file, "load", lambda path: lambda pixels: load(path)(255 - pixels))
    (path := tmp_path / "model.onnx").write_text("last week's")
    with pytest.raises(RefusedError, match=r"refused.*where the SavedModel scores"):
        convert(source, "onnx-int8", path, examples, margin=None)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["last week's"]


def test_images_that_were_trained_on_are_judged_by_their_held_out_answers(
    published, examples, tmp_path
):
    model_dir = shutil.copytree(published.result.model_dir, tmp_path / "1")
    ledger = Ledger(shutil.copytree(examples, tmp_path / "ledger"))
    np.save(model_dir / TRAINED_ON_FILE, ledger.table.ids)
    kept = ledger.load("answers")
    narrowly = np.broadcast_to([0.4, 0.35, 0.25], kept["probabilities"].shape)
    ledger.save("answers", **kept | {"probabilities": narrowly})

    def less_sure(pixels):
        roots = np.sqrt(source.probabilities(pixels))
        return roots / roots.sum(1, keepdims=True)

    with closing(Source(model_dir, ledger)) as source:
        assert try_out(source.probabilities, source, examples).accuracy > 0.9
        trial = try_out(less_sure, source, examples)
    assert trial.accuracy < 0.5 < 0.9 < trial.original_accuracy


def test_the_margin_is_the_gates_unless_one_is_given():
    trial = Trial(
        1000, accuracy=0.98, original_accuracy=0.99, agreement=0.99, largest_difference=0.4
    )
    assert "the margin is 0.3 points" in trial.objection(int8=True, margin=None)
    assert trial.objection(int8=True, margin=0.01) is None
    assert "off by up to 0.4" in trial.objection(int8=False, margin=0.01)


def test_int8_is_never_handed_over_untried(source, tmp_path):
    with pytest.raises(InputError, match="needs test images"):
        convert(source, "litert-int8", tmp_path / "model.tflite", None, margin=None)


def test_a_refused_file_is_left_out_of_a_version(published, examples, tmp_path, monkeypatch):
    model_dir = shutil.copytree(published.result.model_dir, tmp_path / "1")
    monkeypatch.setattr(Trial, "objection", lambda trial, int8, margin: int8 and "it is worse")
    add_formats(model_dir, ["litert-int8", "litert"], examples, None)
    assert [path.name for path in model_dir.rglob("*.tflite")] == ["model.tflite"]


@pytest.mark.slow
def test_the_key_puts_files_in_a_version_and_a_rollback_keeps_them(published, workdir_copy):
    result = run(quick_config(published.data, workdir_copy, "export.formats=[onnx, litert-int8]"))
    assert result.version == 2
    assert class_names(result.model_dir / "assets.extra/model.onnx") == sorted(CLASSES)
    roll_back(result.model_dir.parent)
    roll_back(result.model_dir.parent, 2)
    assert (result.model_dir.parent / "4/assets.extra/model-int8.tflite").exists()


@pytest.mark.slow
def test_the_command_exports_a_version_after_pipelines_is_deleted(workdir_copy, tmp_path):
    shutil.rmtree(workdir_copy / "pipelines")
    arguments = ["--workdir", workdir_copy, "--format", "onnx", "-o", tmp_path / "m.onnx", "--json"]
    assert json.loads(cli("export", 1, *arguments).stdout)["agreement"] == 1
    assert class_names(tmp_path / "m.onnx") == sorted(CLASSES)
    missing = cli("export", 7, *arguments)
    assert (missing.returncode, "no version 7" in missing.stderr) == (2, True)


@pytest.mark.slow
def test_the_docs_callers_need_no_tensorflow_and_resize_as_we_do(source, examples, tmp_path):
    for kind in "onnx", "litert":
        convert(source, kind, tmp_path / FILE_NAMES[kind], examples, margin=None)
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 3
    upside_down = np.kron(IMAGES[3], np.ones((9, 13), np.uint8))[::-1, ::-1]
    (tmp_path / "photo.jpg").write_bytes(photo := encode(upside_down, "JPEG", exif=turned))
    barred = "import sys; sys.modules.update(tensorflow=None, keras=None, pixelgate=None)"
    script = "\n".join([barred, *examples_in("docs/export.md", "python")])
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    [answer] = source.model.answer([photo])
    labels, confidences = zip(*map(str.split, printed.splitlines()), strict=True)
    assert labels == (answer.label, answer.label)
    np.testing.assert_allclose(np.array(confidences, float), answer.confidence, atol=0.005)


@pytest.mark.slow
def test_the_frozen_network_is_saved_in_layers_that_keras_knows(tmp_path, monkeypatch):
    monkeypatch.setattr(dinov2, "WIDTH", 128)
    options = ModelOptions(name="dinov2-small", resolution=35)
    network, random = (
        dinov2.FROZEN.create(ImageShape(20, 30, 1), 3, options),
        np.random.default_rng(0),
    )
    network.set_weights([random.normal(0, 0.1, weight.shape) for weight in network.weights])
    in_stock_layers(network).save(path := tmp_path / "model.keras")
    assert b"pixelgate" not in ZipFile(path).read("config.json")
    images = random.random((2, 20, 30, 1))
    np.testing.assert_allclose(keras.saving.load_model(path)(images), network(images), atol=1e-4)


@pytest.mark.faults
def test_networks_of_the_users_convert(new_job, tmp_path):  # noqa: F811
    (tmp_path / "mine.py").write_text(SUBCLASSED)
    layers = [keras.Input((64,)), keras.layers.Dense(16, "relu"), keras.layers.Dense(3, "softmax")]
    keras.Sequential(layers).save(tmp_path / "mine.keras")
    from_file = train(new_job(f"model.file={tmp_path}/mine.keras"))
    subclassed = train(new_job(f"model.function={tmp_path}/mine.py:build"))
    assert largest_difference(from_file, LOADERS, tmp_path) < 1e-4
    assert largest_difference(subclassed, ["onnx", "litert"], tmp_path) < 1e-4
    with pytest.raises(PixelgateError, match="does not hold your network as a Keras file"):
        largest_difference(subclassed, ["keras"], tmp_path)


@pytest.mark.faults
@pytest.mark.parametrize("name", NETWORKS)
def test_every_built_in_network_converts(name, new_job, tmp_path):  # noqa: F811
    options = "images.size=56", "train.max_steps=3", "train.batch_size=16"
    job = train(new_job(f"model.name={name}", *options))
    assert largest_difference(job, LOADERS, tmp_path) < 1e-3


def largest_difference(job, kinds, folder):
    with closing(Source(job.model_dir)) as source:
        trials = [
            convert(source, kind, folder / FILE_NAMES[kind], job.examples_dir, None)
            for kind in kinds
        ]
    return max(trial.largest_difference for trial in trials)
