import keras
import numpy as np
import pytest
from keras import layers

from pixelgate import Config, InputError
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.session import SessionModel
from pixelgate.components.networks.catalog import NETWORKS, choose_network
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.pretrained import load_weights
from pixelgate.components.networks.weights import NoWeightsError
from tests.support import CLASSES, digits, encode
from tests.trainer.jobs import train

MNIST = ImageShape(28, 28, 1)
PHOTO = ImageShape(64, 64, 3)


def build(options, shape=MNIST, classes=10):
    return choose_network(options, shape, classes).create(shape, classes, options)


def accuracy(job):
    images, labels = digits()
    answers = SessionModel(job.model_dir).predict(list(map(encode, images)))["label"]
    return np.mean(answers.astype(str) == np.array(CLASSES)[labels])


@pytest.mark.parametrize(
    ("recipe", "shape", "parameters"),
    [
        ("mnist-cnn", MNIST, 1_199_882),
        ("mnist-lenet", MNIST, 3_274_634),
        ("activations", MNIST, 591_714),
        ("activations", ImageShape(32, 32, 3), 1_691_618),
        ("mnist-mlp", MNIST, 1_276_810),
        ("mnasnet", MNIST, 3_072_050),
    ],
)
def test_a_recipe_has_the_network_of_its_script(recipe, shape, parameters):
    network = build(Config.load(recipe).model, shape)
    assert sum(np.prod(weight.shape) for weight in network.trainable_weights) == parameters


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        ((28, 28, 1), "small-cnn"),
        ((32, 32, 3), "fast-resnet-l"),
        ((224, 224, 1), "efficientnetv2-b0"),
    ],
)
def test_the_automatic_network_follows_from_the_shape(shape, name):
    assert choose_network(ModelOptions(), ImageShape(*shape), 10).name == name


def test_a_network_that_needs_larger_images_says_so():
    with pytest.raises(InputError, match=r"images\.size"):
        build(ModelOptions(name="cnn"), ImageShape(4, 4, 1))


@pytest.mark.parametrize("suffix", ["keras", "h5"])
def test_a_model_file_gets_a_new_head_and_is_left_as_it_was(suffix, new_job, tmp_path):
    file = tmp_path / f"mine.{suffix}"
    body = [layers.Rescaling(1 / 255), layers.Flatten(), layers.Dense(64, activation="relu")]
    keras.Sequential([keras.Input((16, 16, 3)), *body, layers.Dense(7, "softmax")]).save(file)
    saved = file.read_bytes()
    assert accuracy(train(new_job(f"model.file={file}", "train.learning_rate=0.01"))) > 0.9
    assert file.read_bytes() == saved


def test_a_function_of_the_users_builds_the_network(new_job, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import keras\n"
        "def build(shape, classes):\n"
        "    dense = keras.layers.Dense(classes, 'softmax', kernel_regularizer='l2')\n"
        "    return keras.Sequential([keras.layers.Flatten(), dense])\n"
    )
    job = new_job(f"model.function={tmp_path}/mine.py:build", "train.learning_rate=0.05")
    assert accuracy(train(job)) > 0.9
    with pytest.raises(InputError, match="does not define other"):
        train(new_job(f"model.function={tmp_path}/mine.py:other"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["efficientnetv2-b0", "resnet18", "resnet50"])
def test_a_pretrained_network_learns(name, new_job):
    job = new_job(f"model.name={name}", "train.max_steps=2", "images.size=64")
    assert accuracy(train(job)) > 0.8


@pytest.mark.parametrize("name", ["efficientnetv2-b0", "resnet18", "resnet50"])
def test_the_hub_is_asked_for_a_commit(name, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda *_, revision: asked.append(revision)
    )
    options = ModelOptions(name=name)
    with pytest.raises(NoWeightsError):
        NETWORKS[name].prepare(None, None, None, options)
    assert [len(commit) for commit in asked] == [40]


def test_a_file_that_holds_no_weights_is_refused(new_job, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(InputError, match=r"model\.weights: .* does not fit"):
        train(new_job("model.name=resnet18", f"model.weights={tmp_path}"))


@pytest.mark.slow
def test_the_weights_of_another_network_are_refused():
    resnet18 = build(ModelOptions(name="resnet18"), PHOTO)
    for other in "timm/resnet50.a1_in1k", "timm/tf_efficientnetv2_b0.in1k":
        with pytest.raises(InputError, match=r"model\.weights: .* does not fit"):
            load_weights(resnet18, other)


@pytest.mark.parametrize(
    ("tuned_stages", "tuned"),
    [
        (0, {"head"}),
        (2, {"layer3", "layer4", "head"}),
        (9, {"conv1", "layer1", "layer2", "layer3", "layer4", "head"}),
    ],
)
def test_only_the_last_stages_are_tuned_and_never_batch_norm(tuned_stages, tuned):
    network = build(ModelOptions(name="resnet18", tuned_stages=tuned_stages), PHOTO)
    learning = [layer for layer in network.layers if layer.trainable_weights]
    assert {layer.name.partition(".")[0] for layer in learning} == tuned
    assert not any(isinstance(layer, layers.BatchNormalization) for layer in learning)
