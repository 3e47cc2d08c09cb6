"""Whole-process time from raw data to a published model: `mnist-fast` beside stock TFX.

python -m benchmarks.end_to_end MNIST_NPZ [--fashion DIR] [--repeats N]
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

STOCK = "Stock TFX, reference CNN, one epoch (T)"


class Measurement(NamedTuple):
    seconds: float
    peak_gb: float
    stdout: str


def measure(*arguments: str | Path) -> Measurement:
    started = time.monotonic()
    with tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-m", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        stdout, _ = process.stdout.read(), process.stdout.close()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read()[-3000:]}")
    return Measurement(time.monotonic() - started, usage.ru_maxrss / 1e6, stdout)


def write_tfrecords(idx_dir: Path, folder: Path) -> None:
    """Stock TFX reads no image format, so this is done for it, outside its time."""
    import tensorflow as tf

    def read(name: str, header: int) -> np.ndarray:
        return np.frombuffer(
            gzip.decompress((idx_dir / name).read_bytes()), np.uint8, offset=header
        )

    for split, prefix in [("train", "train"), ("eval", "t10k")]:
        images = read(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
        labels = read(f"{prefix}-labels-idx1-ubyte.gz", 8)
        (folder / split).mkdir(parents=True)
        with tf.io.TFRecordWriter(str(folder / split / "data.tfrecord")) as writer:
            for file, label in zip(tf.io.encode_png(images).numpy(), labels, strict=True):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(file)
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path)
    parser.add_argument("--fashion", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    runs, accuracies = defaultdict(list), []
    with tempfile.TemporaryDirectory() as scratch:
        records = Path(scratch, "records")
        write_tfrecords(arguments.fashion, records)
        for seed in range(arguments.repeats):
            stock, ours = Path(scratch, f"stock-{seed}"), Path(scratch, f"ours-{seed}")
            runs[STOCK].append(measure("benchmarks.baselines.stock_tfx", records, stock))
            if not any(stock.glob("serving/*/saved_model.pb")):
                sys.exit("The stock pipeline published nothing.")
            command = ["pixelgate", "run", "mnist-fast", "--data", arguments.mnist, "--json"]
            command += ["--workdir", ours, "--set", f"train.seed={seed}"]
            runs["`mnist-fast`"].append(fresh := measure(*command))
            runs["`mnist-fast` again, unchanged"].append(measure(*command))
            accuracies.append(json.loads(fresh.stdout)["accuracy"])

    baseline = statistics.median(run.seconds for run in runs[STOCK])
    print("| Work | Median seconds (range) | Share of T | Peak memory |\n|---|---|---|---|")
    for name, measured in runs.items():
        seconds = [run.seconds for run in measured]
        median, peak = statistics.median(seconds), max(run.peak_gb for run in measured)
        spread = f"{min(seconds):.1f}-{max(seconds):.1f}"
        print(f"| {name} | {median:.1f} ({spread}) | 1/{baseline / median:.1f} | {peak:.1f} GB |")
    print("\nTest accuracy by seed:", ", ".join(f"{accuracy:.2%}" for accuracy in accuracies))


if __name__ == "__main__":
    main()
