"""Images/s of the reference CNN's training step, beside other loops. Each uses a GPU if it can."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.processes import epoch_seconds, measure, run_pixelgate, spread

BATCH_SIZE = 256
AUTOMATIC, FLOAT32 = "pixelgate, `mnist-cnn`", "The same with `train.precision=float32`"


def ours(mnist: Path, steps: int, *settings: str) -> float:
    settings += f"train.max_steps={2 * steps}", f"train.validate_steps={steps}"
    with tempfile.TemporaryDirectory() as workdir:
        run = run_pixelgate(
            mnist, Path(workdir), *settings, "images.max_validation=10", recipe="mnist-cnn"
        )
        return steps * BATCH_SIZE / epoch_seconds(run)[1]


def baseline(module: str, *arguments: object, **how: object) -> Callable[[], float]:
    return lambda: measure("-m", f"benchmarks.baselines.{module}", *arguments, **how).json


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="Keras's mnist.npz")
    parser.add_argument("--steps", type=int, default=40, help="to warm up, and as many to time")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--half", default="bfloat16", help="or float16, for an older GPU")
    parser.add_argument("--torch", metavar="PYTHON", help="of an environment that has PyTorch")
    options = parser.parse_args()

    work = options.mnist, options.steps
    plain = partial(baseline, "plain_tf", "function", *work)
    loops = {
        AUTOMATIC: partial(ours, *work),
        FLOAT32: partial(ours, *work, "train.precision=float32"),
        "A plain `tf.function` script": plain("float32"),
        "The same without oneDNN": plain("float32", env={"TF_ENABLE_ONEDNN_OPTS": "0"}),
        f"The same with `mixed_{options.half}`": plain(f"mixed_{options.half}"),
        "Keras `fit`": baseline("plain_tf", "fit", *work, "float32"),
    }
    if options.torch:
        loops["PyTorch"] = baseline("plain_torch", *work, python=options.torch)
    speeds = defaultdict(list)
    for _ in range(options.repeats):
        for name, loop in loops.items():
            speeds[name].append(loop())

    print("| Loop | Images/s, median (range) | pixelgate's ratio | In float32 |\n|---|---|---|---|")
    for name, values in speeds.items():
        ratios = (f"{median(speeds[own]) / median(values):.2f}" for own in (AUTOMATIC, FLOAT32))
        print(f"| {name} | {spread(values, ',.0f')} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
