"""CPU time of a training step with our optimizer and with Keras's. Nothing else differs."""

import argparse
import time
from collections.abc import Callable
from statistics import median

import numpy as np

from pixelgate import Config
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.optimizer import Optimizer
from pixelgate.components.learning.plan import Plan, make_plan
from pixelgate.components.networks.catalog import choose_network

import keras  # isort: skip
import tensorflow as tf  # isort: skip

SHAPE, CLASSES, IMAGES = ImageShape(28, 28, 1), 10, 60_000
CASES = [
    ("mnist-lenet", "adam"),
    ("mnist-lenet", "adamw"),
    ("mnist-lenet", "sgd"),
    ("mnist-mlp", "adam"),
    ("activations", "adam"),
]
Update = Callable[[list[tf.Tensor]], object]


def ours(model: keras.Model, plan: Plan) -> Update:
    optimizer = Optimizer([weight.value for weight in model.trainable_variables], plan)
    return lambda gradients: optimizer.apply(gradients, tf.constant(plan.learning_rate))


def of_keras(model: keras.Model, plan: Plan) -> Update:
    rate, clip = plan.learning_rate, plan.clip_norm
    optimizer = {
        "adam": keras.optimizers.Adam(rate, global_clipnorm=clip),
        "adamw": keras.optimizers.AdamW(rate, plan.weight_decay, global_clipnorm=clip),
        "sgd": keras.optimizers.SGD(rate, plan.momentum, nesterov=True, global_clipnorm=clip),
    }[plan.optimizer]
    optimizer.build(model.trainable_variables)
    return lambda gradients: optimizer.apply(gradients, model.trainable_variables)


def training_step(config: Config, make_update: Callable) -> Callable[[], None]:
    network = choose_network(config.model, SHAPE, CLASSES)
    plan = make_plan(config.train, network.defaults, IMAGES, replicas=1)
    model = network.create(SHAPE, CLASSES, config.model)
    update = make_update(model, plan)
    random = np.random.default_rng(0)
    inputs = tf.constant(random.random((plan.batch_size, *SHAPE), np.float32))
    labels = tf.constant(random.integers(CLASSES, size=plan.batch_size))

    @tf.function(autograph=False)
    def step(inputs: tf.Tensor, labels: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = model(inputs, training=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        update(tape.gradient(loss, model.trainable_variables))

    return lambda: step(inputs, labels)


def cpu_milliseconds(step: Callable[[], None], steps: int) -> float:
    started = time.process_time()
    for _ in range(steps):
        step()
    return (time.process_time() - started) / steps * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()

    print("| Recipe | Optimizer | Ours | Keras's |\n|---|---|--:|--:|")
    for recipe, optimizer in CASES:
        config = Config.load(recipe, [f"train.optimizer={optimizer}"])
        steps = [training_step(config, make_update) for make_update in (ours, of_keras)]
        rounds = [
            [cpu_milliseconds(step, options.steps) for step in steps]
            for _ in range(1 + options.repeats)
        ]
        medians = [f"{median(times):.1f} ms" for times in zip(*rounds[1:], strict=True)]
        print(f"| `{recipe}` | {optimizer} | {' | '.join(medians)} |", flush=True)


if __name__ == "__main__":
    main()
