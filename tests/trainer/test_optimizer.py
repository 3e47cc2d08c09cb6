import logging

import keras
import numpy as np
import pytest
import tensorflow as tf

from pixelgate.components.learning.description import describe
from pixelgate.components.learning.optimizer import LossScale, Optimizer, orthogonalized
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.networks import small_cnn
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.options import ModelOptions


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"optimizer": "adam"}, lambda: keras.optimizers.Adam(0.1)),
        ({"weight_decay": 0.3}, lambda: keras.optimizers.AdamW(0.1, weight_decay=0.3)),
        (
            {"optimizer": "sgd", "clip_norm": 0.5},
            lambda: keras.optimizers.SGD(0.1, 0.9, nesterov=True, global_clipnorm=0.5),
        ),
    ],
)
def test_updates_equal_those_of_keras(options, reference):
    start, *gradients = np.random.default_rng(0).normal(size=(6, 3, 4)).astype("f4")
    ours, theirs = tf.Variable(start), keras.Variable(start)
    optimizer = Optimizer([ours], make_plan(TrainOptions(**options), Defaults(), 100, 1))
    reference = reference()
    for gradient in map(tf.constant, gradients):
        optimizer.apply([gradient], tf.constant(0.1))
        reference.apply([gradient], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)


def test_the_loss_scale_halves_on_overflow_and_doubles_after_a_calm_stretch():
    scale = LossScale()
    adjust, start = tf.function(scale.adjust, autograph=False), scale.factor.numpy()
    adjust(tf.constant(False))
    assert scale.factor.numpy() == start / 2
    for _ in range(1000):
        adjust(tf.constant(True))
    assert scale.factor.numpy() == start


def test_muon_evens_out_the_directions_of_a_gradient_and_keeps_the_kernels_norm():
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 3, 4, 8)).astype("f4")
    gradient = (random.normal(size=start.shape) * np.geomspace(1, 10, 8)).astype("f4")
    kernel, head = tf.Variable(start), tf.Variable(tf.ones([8, 2]))
    plan = make_plan(TrainOptions(optimizer="muon"), Defaults(), 100, 1)
    Optimizer([kernel, head], plan).apply([gradient, tf.ones([8, 2])], tf.constant(0.01))

    step = (kernel.numpy() - start).reshape(-1, 8)
    assert np.linalg.norm(kernel) == pytest.approx(np.linalg.norm(start))
    assert np.vdot(step, gradient) < 0
    assert np.linalg.cond(step) < 2.5 < 8 < np.linalg.cond(gradient.reshape(-1, 8))
    np.testing.assert_allclose(head, 0.99, atol=1e-5)


def test_with_muon_weight_decay_acts_on_the_head_alone_and_the_run_says_so(caplog):
    options = TrainOptions(optimizer="muon", weight_decay=0.5)
    plan = make_plan(options, Defaults(), 100, 1)
    kernel, head = tf.Variable(tf.ones([4, 8])), tf.Variable(tf.ones([8, 2]))
    Optimizer([kernel, head], plan).apply([tf.eye(4, 8), tf.zeros([8, 2])], tf.constant(0.1))
    assert np.linalg.norm(kernel) == pytest.approx(np.sqrt(32))
    np.testing.assert_allclose(head, 0.95)

    with caplog.at_level(logging.WARNING, "pixelgate"):
        describe(small_cnn.NETWORK, "unit", ModelOptions(), options, plan)
    assert "train.weight_decay acts only on the last layer" in caplog.text


@pytest.mark.parametrize("shape", [(200, 24), (25, 32), (8, 8)])
def test_orthogonalizing_maps_each_singular_value_through_the_published_polynomial(shape):
    matrix = np.random.default_rng(0).normal(size=shape) * np.geomspace(0.001, 1, shape[1])
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    found = orthogonalized(tf.constant(matrix, tf.float32))
    np.testing.assert_allclose(found, left * values @ right, atol=1e-4)
