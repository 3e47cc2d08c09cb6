"""Whole-process times, from raw data to a published model, beside stock TFX."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, median

from benchmarks.datasets import FOLDS, unpack, write_folds, write_tfrecords
from benchmarks.processes import Measurement, epoch_seconds, measure, run_pixelgate, spread

Runs = Sequence[Measurement]


def row(work: str, values: Sequence[float], baseline: float, target: str, note: str = "") -> None:
    ratio = median(values) / baseline
    print(f"| {work} | {spread(values, '.3g')} | {ratio:.2f} | {target} | {note} |", flush=True)


def seconds(runs: Runs) -> list[float]:
    return [run.seconds for run in runs]


def accuracies(runs: Runs) -> str:
    values = [run.json["accuracy"] for run in runs]
    listed = ", ".join(f"{value:.2%}" for value in values)
    return f"{listed}; mean {mean(values):.2%}" if values[1:] else listed


def measure_all(options: argparse.Namespace, new: Callable[[], Path]) -> dict[str, Runs]:
    """In rounds, so that a machine whose speed drifts treats every side alike."""
    records, mnist = write_tfrecords(options.fashion, new()), options.data / "mnist.npz"
    folds, seeds = [], {}
    if not options.mnist_only:
        cifar = unpack(options.data / "cifar10-jpeg.tar.gz", new())
        folds = write_folds(unpack(options.data / "photos-flowers.tar.gz", new()), new())
        seeds = {"fashion": (options.fashion, (0, 2, 4)), "cifar": (cifar, (1, 3))}

    runs = defaultdict(list)
    for turn in range(3 if options.mnist_only else FOLDS):
        seed, workdir = f"train.seed={turn}", new()
        if turn % 2 == 0:
            runs["stock"].append(measure("-m", "benchmarks.baselines.stock_tfx", records, new()))
        for name in "mnist", "unchanged":
            runs[name].append(run_pixelgate(mnist, workdir, seed, recipe="mnist-fast"))
        for name, status, *arguments in [
            ("import", 0, "-c", "import tensorflow"),
            ("`--help`", 0, "-m", "pixelgate", "--help"),
            ("A configuration error", 2, "-m", "pixelgate", "run", "--set", "train.epoch=1"),
            ("`status`", 0, "-m", "pixelgate", "status", "--workdir", workdir),
        ]:
            runs[name].append(measure(*arguments, status=status))
        for name, (data, turns) in seeds.items():
            if turn in turns:
                runs[name].append(run_pixelgate(data, new(), seed))
        if folds:
            runs["flowers"].append(run_pixelgate(folds[turn], new()))
    return runs


def print_table(runs: dict[str, Runs]) -> None:
    stock, mnist, t = runs["stock"], runs["mnist"], median(seconds(runs["stock"]))
    print("| Work | Median (range) | Ratio | Target | Test accuracy |\n|---|---|---|---|---|")
    row("Stock TFX (T), s", seconds(stock), t, "")
    for name, work, target in [
        ("mnist", "MNIST, `mnist-fast`", "0.25 T, 99%"),
        ("fashion", "Fashion-MNIST, no configuration", "1 T, 93%"),
        ("cifar", "CIFAR-10 JPEG folders, no configuration", "5 T, 88%"),
        ("flowers", "Flower photos, no configuration, each of five folds", "2 T, 93%"),
    ]:
        if name in runs:
            row(f"{work}, s", seconds(runs[name]), t, target, accuracies(runs[name]))
    row("MNIST again, unchanged, s", seconds(runs["unchanged"]), t, "0.083 T")

    stock_rest = median(run.seconds - run.json["fit_seconds"] for run in stock)
    rest = [run.seconds - sum(epoch_seconds(run)) for run in mnist]
    row("MNIST, everything but training, s", rest, stock_rest, f"0.33 of stock's {stock_rest:.1f}")
    stock_peak = median(run.peak_gb for run in stock)
    peaks = [run.peak_gb for run in mnist]
    row("MNIST, peak memory, GB", peaks, stock_peak, f"1 of stock's {stock_peak:.2f}")
    importing = median(seconds(runs["import"]))
    for work in "`--help`", "A configuration error", "`status`":
        target = f"0.2 of `import tensorflow`, {importing:.2f}"
        row(f"{work}, s", seconds(runs[work]), importing, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--mnist-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure_all(options, lambda: Path(tempfile.mkdtemp(dir=scratch))))


if __name__ == "__main__":
    main()
