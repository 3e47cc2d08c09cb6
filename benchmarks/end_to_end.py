"""Whole-process times, from raw data to a published model, beside stock TFX."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from benchmarks.datasets import write_tfrecords
from benchmarks.processes import Measurement, epoch_seconds, measure, run_pixelgate, spread

Runs = Sequence[Measurement]


def row(work: str, ours: Sequence[float], beside: str, theirs: Sequence[float]) -> None:
    cells = work, spread(ours, ".3g"), beside, spread(theirs, ".3g")
    print(f"| {' | '.join(cells)} | {median(theirs) / median(ours):.1f} |", flush=True)


def seconds(runs: Runs) -> list[float]:
    return [run.seconds for run in runs]


def measure_all(options: argparse.Namespace, new: Callable[[], Path]) -> dict[str, Runs]:
    """In rounds, so that a machine whose speed drifts treats every side alike."""
    records = write_tfrecords(options.fashion, new())
    runs = defaultdict(list)
    for number in range(options.rounds):
        seed, workdir = f"train.seed={number}", new()
        if number % 2 == 0:
            runs["stock"].append(measure("-m", "benchmarks.baselines.stock_tfx", records, new()))
        for name in "mnist", "unchanged":
            runs[name].append(run_pixelgate(options.mnist, workdir, seed, recipe="mnist-fast"))
        if options.earlier:
            runs["earlier"].append(
                run_pixelgate(
                    options.mnist, new(), seed, recipe="mnist-fast", release=options.earlier
                )
            )
        runs["import"].append(measure("-c", "import tensorflow"))
        runs["status"].append(measure("-m", "pixelgate", "status", "--workdir", workdir))
    return runs


def print_table(runs: dict[str, Runs]) -> None:
    stock, mnist = runs["stock"], runs["mnist"]
    print("| `mnist-fast` | Median (range) | Beside | Median (range) | Ratio |")
    print("|---|--:|---|--:|--:|")
    row("First run, s", seconds(mnist), "Stock TFX", seconds(stock))
    if runs["earlier"]:
        row("First run, s", seconds(mnist), "0.2.1", seconds(runs["earlier"]))
    ours = [run.seconds - sum(epoch_seconds(run)) for run in mnist]
    theirs = [run.seconds - run.json["fit_seconds"] for run in stock]
    row("Everything but training, s", ours, "Stock TFX", theirs)
    ours, theirs = ([run.peak_gb for run in side] for side in (mnist, stock))
    row("Peak memory, GB", ours, "Stock TFX", theirs)
    row("Again, unchanged, s", seconds(runs["unchanged"]), "Stock TFX", seconds(stock))
    row("`status`, s", seconds(runs["status"]), "`import tensorflow`", seconds(runs["import"]))
    print(f"\nTest accuracy: {accuracies(mnist)}.")
    if runs["earlier"]:
        print(f"With 0.2.1: {accuracies(runs['earlier'])}.")


def accuracies(runs: Runs) -> str:
    return ", ".join(f"{run.json['accuracy']:.2%}" for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path)
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--earlier", type=Path, help="a checkout of release 0.2.1")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure_all(options, lambda: Path(tempfile.mkdtemp(dir=scratch))))


if __name__ == "__main__":
    main()
