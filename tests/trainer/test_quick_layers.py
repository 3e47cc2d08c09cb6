import keras
import numpy as np
import pytest
import tensorflow as tf

from pixelgate.components.learning.distribute.devices import cpu_has_bfloat16
from pixelgate.components.networks.quick_layers import Activation, BatchNormalization, Dropout


@pytest.mark.parametrize(
    ("kind", "options"),
    [(BatchNormalization, {"momentum": 0.8}), (Activation, {"activation": "silu"})],
)
def test_a_layer_learns_as_that_of_keras_does(kind, options):
    images, weights = map(tf.constant, np.random.default_rng(0).normal(2, 3, (2, 64, 9, 9, 4)))
    images, weights = tf.cast(images, tf.float32), tf.cast(weights, tf.float32)
    results = []
    for layer in kind(**options), getattr(keras.layers, kind.__name__)(**options):
        with tf.GradientTape() as tape:
            tape.watch(images)
            outputs = layer(images, training=True)
        gradients = tape.gradient(outputs, [images, *layer.trainable_weights], weights)
        results.append([outputs, *gradients, *layer.get_weights(), layer(images)])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4)


@pytest.mark.skipif(not cpu_has_bfloat16(), reason="this CPU has no bfloat16")
@pytest.mark.parametrize("channels", [8, 16, 24])
def test_batch_norm_in_bfloat16_follows_float32_at_any_width(channels):
    values = np.random.default_rng(0).normal(np.arange(channels), 3, (2, 16, 9, 9, channels))
    results = []
    for policy in "mixed_bfloat16", "float32":
        layer = BatchNormalization(momentum=0.8, dtype=policy)
        images, weights = tf.cast(tf.cast(values, tf.bfloat16), layer.compute_dtype)
        with tf.GradientTape() as tape:
            tape.watch(images)
            outputs = layer(images, training=True)
        gradients = tape.gradient(outputs, [images, *layer.trainable_weights], weights)
        results.append([tf.cast(x, tf.float32) for x in (outputs, *gradients, *layer.weights)])
    for half, single in zip(*results, strict=True):
        np.testing.assert_allclose(half, single, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("xla", [False, True])
@pytest.mark.parametrize("rate", [0.01, 0.25, 0.5, 0.9])
def test_dropout_drops_its_share_anew_each_time_and_keeps_the_mean(rate, xla):
    layer, ones = Dropout(rate, seed=0), tf.ones([333, 301])
    drop = tf.function(lambda x: layer(x, training=True), jit_compile=xla, autograph=False)
    first, second = drop(ones).numpy(), drop(ones).numpy()
    assert np.unique(first) == pytest.approx([0, 1 / (1 - rate)])
    assert np.mean(first == 0) == pytest.approx(rate, abs=0.005)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(rate**2, abs=0.005)
    np.testing.assert_array_equal(layer(ones), ones)
