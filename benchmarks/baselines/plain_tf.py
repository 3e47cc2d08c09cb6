"""The reference CNN as the TensorFlow tutorials train it. Prints images/s.

python -m benchmarks.baselines.plain_tf function|fit MNIST_NPZ STEPS DTYPE_POLICY
"""

import sys
import time

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from benchmarks.baselines.tuner import untuned

BATCH_SIZE = 256


def main(loop: str, mnist: str, steps: int, policy: str) -> None:
    keras.config.set_dtype_policy(policy)
    with np.load(mnist) as data:
        images, labels = data["x_train"][..., None] / np.float32(255), data["y_train"]
    examples = tf.data.Dataset.from_tensor_slices((images, labels)).shuffle(10_000)
    batches = untuned(examples.repeat().batch(BATCH_SIZE).take(steps).prefetch(2))
    model = keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Conv2D(32, 3, activation="relu"),
            layers.Conv2D(64, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Dropout(0.25),
            layers.Flatten(),
            layers.Dense(128, activation="relu"),
            layers.Dropout(0.5),
            layers.Dense(10, dtype="float32"),
        ]
    )
    loss_of = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile("adam", loss_of, metrics=["accuracy"])

    @tf.function
    def step(pixels: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = loss_of(targets, model(pixels, training=True))
        model.optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    for _ in "warm-up", "timed":
        started = time.monotonic()
        if loop == "fit":
            model.fit(batches, verbose=0)
        else:
            [step(*batch) for batch in batches][-1].numpy()
    print(steps * BATCH_SIZE / (time.monotonic() - started))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4])
