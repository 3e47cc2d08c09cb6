"""Spares the baselines a wait that would flatter pixelgate."""

import tensorflow as tf


def untuned(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """A pass can wait seconds at its end for tf.data's tuner. Without it, AUTOTUNE is all cores."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)
