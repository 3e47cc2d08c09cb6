"""Images/s of the reference CNN's training step, beside other loops. Each uses a GPU if it can."""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.processes import epoch_seconds, measure, run_pixelgate, spread

BATCH_SIZE = 256
OURS = "pixelgate, `mnist-cnn`"


def our_speed(mnist: Path, steps: int) -> float:
    settings = f"train.max_steps={2 * steps}", f"train.validate_steps={steps}"
    with tempfile.TemporaryDirectory() as workdir:
        run = run_pixelgate(
            mnist, Path(workdir), *settings, "images.max_validation=10", recipe="mnist-cnn"
        )
        return steps * BATCH_SIZE / epoch_seconds(run)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="Keras's mnist.npz")
    parser.add_argument("--steps", type=int, default=50, help="to warm up, and as many to time")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--torch", metavar="PYTHON", help="of an environment that has PyTorch")
    options = parser.parse_args()

    work = options.mnist, str(options.steps)
    speeds = defaultdict(list)
    for _ in range(options.repeats):
        speeds[OURS].append(our_speed(options.mnist, options.steps))
        for name, loop in [("A plain `tf.function` script", "function"), ("Keras `fit`", "fit")]:
            speeds[name].append(measure("-m", "benchmarks.baselines.plain_tf", loop, *work).json)
        if options.torch:
            run = measure("-m", "benchmarks.baselines.plain_torch", *work, python=options.torch)
            speeds["PyTorch"].append(run.json)

    print("| Loop | Images/s, median (range) | pixelgate's ratio |\n|---|---|---|")
    for name, values in speeds.items():
        print(
            f"| {name} | {spread(values, ',.0f')} | {median(speeds[OURS]) / median(values):.2f} |"
        )


if __name__ == "__main__":
    main()
