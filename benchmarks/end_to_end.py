"""Whole-process times, from raw data to a published model, beside stock TFX."""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, median

from benchmarks.datasets import unpack, write_folds, write_tfrecords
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


def compare_on_mnist(mnist: Path, stock: Runs, new: Callable[[], Path]) -> None:
    fresh, unchanged = [], []
    for seed in range(5):
        workdir = new()
        for runs in fresh, unchanged:
            runs.append(run_pixelgate(mnist, workdir, f"train.seed={seed}", recipe="mnist-fast"))
    t = median(seconds(stock))
    row("MNIST, `mnist-fast`, seeds 0 to 4, s", seconds(fresh), t, "0.25 T", accuracies(fresh))
    row("The same command again, unchanged, s", seconds(unchanged), t, "0.083 T")

    stock_rest = median(run.seconds - run.json["fit_seconds"] for run in stock)
    rest = [run.seconds - sum(epoch_seconds(run)) for run in fresh]
    row("Everything but training, s", rest, stock_rest, f"0.33 of stock's {stock_rest:.1f}")
    stock_peak = median(run.peak_gb for run in stock)
    peaks = [run.peak_gb for run in fresh]
    row("Peak memory, GB", peaks, stock_peak, f"1 of stock's {stock_peak:.2f}")

    importing = median(measure("-c", "import tensorflow").seconds for _ in range(3))
    for work, arguments, status in [
        ("`--help`", ["--help"], 0),
        ("A configuration error", ["run", "--set", "train.epoch=1"], 2),
        ("`status`", ["status", "--workdir", workdir], 0),
    ]:
        runs = [measure("-m", "pixelgate", *arguments, status=status) for _ in range(5)]
        row(f"{work}, s", seconds(runs), importing, f"0.2 of `import tensorflow`, {importing:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--repeats", type=int, default=3, help="of stock TFX")
    parser.add_argument("--seeds", type=int, default=1, help="of Fashion-MNIST and CIFAR-10")
    parser.add_argument("--mnist-only", action="store_true")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:

        def new() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        records = write_tfrecords(options.fashion, new())
        command = "-m", "benchmarks.baselines.stock_tfx", records
        stock = [measure(*command, new()) for _ in range(options.repeats)]
        t = median(seconds(stock))
        print("| Work | Median (range) | Ratio | Target | Test accuracy |\n|---|---|---|---|---|")
        row("Stock TFX (T), s", seconds(stock), t, "")
        compare_on_mnist(options.data / "mnist.npz", stock, new)
        if options.mnist_only:
            return

        cifar = unpack(options.data / "cifar10-jpeg.tar.gz", new())
        for name, data, target in [
            ("Fashion-MNIST", options.fashion, "1 T, 93%"),
            ("CIFAR-10 JPEG folders", cifar, "5 T, 88%"),
        ]:
            runs = [run_pixelgate(data, new(), f"train.seed={n}") for n in range(options.seeds)]
            row(f"{name}, no configuration, s", seconds(runs), t, target, accuracies(runs))
        folds = write_folds(unpack(options.data / "photos-flowers.tar.gz", new()), new())
        runs = [run_pixelgate(fold, new()) for fold in folds]
        work = "Flower photos, no configuration, five folds, s"
        row(work, seconds(runs), t, "2 T, 93%", accuracies(runs))


if __name__ == "__main__":
    main()
