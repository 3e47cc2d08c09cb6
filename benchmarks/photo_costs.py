"""The size and speed of each photo network, and the cost of a head on many images.

python -m benchmarks.photo_costs networks
python -m benchmarks.photo_costs head 100000

The times are the CPU's, summed over threads. Neither the weights nor the features matter to them,
so none are downloaded and no photo is read.
"""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import tensorflow as tf

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.kernel import KernelRidge
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.catalog import choose_network
from pixelgate.components.networks.options import DINOV2, ModelOptions

PHOTO, CLASSES = ImageShape(224, 224, 3), 6
BATCH_SIZES, TURNS = (1, 8), 5
NETWORKS = {
    f"`{DINOV2}`, frozen": ModelOptions(name=DINOV2, tuned_stages=0),
    "The same at 224 pixels": ModelOptions(name=DINOV2, tuned_stages=0, resolution=224),
    "`efficientnetv2-b0`": ModelOptions(name="efficientnetv2-b0"),
    "`resnet18`": ModelOptions(name="resnet18"),
    "`resnet50`": ModelOptions(name="resnet50"),
}


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def show_networks() -> None:
    print("| Network | Weights, MB | ms for one photo | ms for each of 8 |\n|---|--:|--:|--:|")
    for name, options in NETWORKS.items():
        network = choose_network(options, PHOTO, CLASSES).create(PHOTO, CLASSES, options)
        spec = tf.TensorSpec([None, *PHOTO])
        run = tf.function(partial(network, training=False), autograph=False)
        run, times = run.get_concrete_function(spec), []
        for size in BATCH_SIZES:
            work = partial(run, tf.random.uniform([size, *PHOTO]))
            work()
            seconds = statistics.median(cpu_seconds(work) for _ in range(TURNS))
            times.append(f"{1000 * seconds / size:.0f}")
        megabytes = sum(weight.nbytes for weight in network.get_weights()) / 1e6
        print(f"| {name} | {megabytes:.0f} | {' | '.join(times)} |", flush=True)


def show_head(images: int) -> None:
    """As the Trainer fits it: the head, and every image's held-out answer."""
    random, labels = np.random.default_rng(0), np.arange(images) % CLASSES
    features = np.empty((images, dinov2.READOUT_WIDTHS[dinov2.FULL_READOUT]), np.float16)
    centres = random.standard_normal((CLASSES, features.shape[1]))
    for row, label in enumerate(labels):
        features[row] = 0.1 * centres[label] + random.standard_normal(features.shape[1])

    started = time.process_time()
    regression = KernelRidge(features, labels, CLASSES)
    regression.head()
    accuracy = np.mean(regression.held_out(np.arange(images)).argmax(1) == labels)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{images:,} images: {seconds:.0f} s, {peak:.1f} GB, {accuracy:.1%} held out")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["networks", "head"])
    parser.add_argument("images", type=int, nargs="*", help="for a head; the fewest first")
    options = parser.parse_args()
    if options.what == "networks":
        show_networks()
    for images in options.images:
        show_head(images)


if __name__ == "__main__":
    main()
