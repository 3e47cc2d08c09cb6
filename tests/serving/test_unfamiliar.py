import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import layers

from pixelgate.components.model.embedding import logits_and_embedding
from pixelgate.components.model.familiarity import Familiarity, held_out_distances
from tests.support import digits, encode

NOISE = np.random.default_rng(0).integers(0, 256, (50, 8, 8), np.uint8)


def test_noise_is_unfamiliar_in_both_signatures_and_its_own_images_are_not(model):
    own = digits()[0]
    answers = model.predict(list(map(encode, [*own, *NOISE])))
    of_own, of_noise = np.split(answers["unfamiliar"], [len(own)])
    assert of_own.mean() <= 0.04
    assert of_noise.mean() >= 0.95
    from_pixels = model.run("pixels", {"pixels": np.vstack([own, NOISE])[..., None]})
    assert from_pixels["unfamiliar"].tolist() == answers["unfamiliar"].tolist()


class Subclassed(keras.Model):
    def __init__(self):
        super().__init__()
        self.head, self.hidden = layers.Dense(3), layers.Dense(7)

    def call(self, x):
        return self.head(self.hidden(keras.ops.reshape(x, (-1, 64))))


def stack(*parts):
    return keras.Sequential([keras.Input((8, 8, 1)), *parts])


@pytest.mark.parametrize(
    "build",
    [
        lambda: stack(Subclassed()),
        lambda: stack(
            layers.Flatten(), layers.Dense(7), layers.Dense(3), layers.BatchNormalization()
        ),
        lambda: stack(layers.Conv2D(7, 3), layers.Conv2D(3, 1), layers.GlobalAvgPool2D()),
        lambda: stack(
            layers.Flatten(), layers.Dense(7, name="features"), layers.Dense(20), layers.Dense(3)
        ),
    ],
    ids=["subclassed", "normalised head", "convolutional head", "named"],
)
def test_the_embedding_is_found_in_any_network(build):
    network, inputs = build(), tf.constant(NOISE[..., None], tf.float32)
    logits, embedding = logits_and_embedding(network, inputs)
    assert embedding.shape == (len(NOISE), 7)
    np.testing.assert_array_equal(logits, network(inputs))


def test_what_the_head_cannot_see_still_shows_in_the_embedding():
    blind = layers.Dense(7, kernel_initializer="zeros", bias_initializer="ones")
    network = stack(layers.Flatten(), layers.Dense(9), layers.Dense(8), blind, layers.Dense(3))
    _, embedding = logits_and_embedding(network, tf.constant(NOISE[..., None], tf.float32))
    assert len(np.unique(embedding, axis=0)) == len(NOISE)


def test_no_centre_is_the_embedding_of_the_one_image_of_a_class():
    features = np.random.default_rng(0).normal(size=(41, 6)).astype("f4")
    familiarity = Familiarity.fit(features, np.array([0] * 20 + [1] * 20 + [2]))
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    placed = (unit - familiarity.mean) @ familiarity.axes @ familiarity.whitening
    assert np.linalg.norm(placed[:, None] - familiarity.centres, axis=-1).min() > 0.5


@settings(max_examples=20)
@given(images=st.integers(2, 30), width=st.integers(1, 40), scale=st.sampled_from([0, 1, 1e4]))
def test_distances_are_finite_however_few_or_alike_the_images(images, width, scale):
    features = np.random.default_rng(0).normal(size=(images, width)).astype("f4") * scale
    distances = held_out_distances(features, np.arange(images) % 2, np.zeros(images))
    assert np.isfinite(distances).all()
