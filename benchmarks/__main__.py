"""Runs the benchmarks, one at a time, and writes their tables into docs/performance.md."""

import argparse
import os
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.datasets import unpack
from benchmarks.processes import measure, run_pixelgate

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def digits_to_serve(data: Path, scratch: Path) -> list[Path]:
    run_pixelgate(data / "mnist.npz", scratch / "digits", recipe="mnist-fast")
    return [scratch / "digits", unpack(data / "labels-csv-mnist-test.tar.gz", scratch / "pngs")]


def photos_to_serve(data: Path, scratch: Path) -> list[Path | str]:
    photos = unpack(data / "photos-flowers.tar.gz", scratch / "jpegs")
    run_pixelgate(photos, scratch / "photos", "train.max_steps=1")
    return [scratch / "photos", photos, "--images=128"]


def record(name: str, table: str) -> None:
    """The page marks a place for each benchmark and stack that it shows."""
    print(table, flush=True)
    marker = f"{name}, tfx {version('tfx')}"
    place = rf"(?s)(<!-- {marker} -->\n).*?(<!-- end -->)"
    PAGE.write_text(re.sub(place, lambda old: f"{old[1]}\n{table}\n{old[2]}", PAGE.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; default: all")
    parser.add_argument("--quick", action="store_true", help="end_to_end on MNIST alone")
    options = parser.parse_args()

    data = options.data
    torch = ["--torch", python] if (python := os.environ.get("TORCH_PYTHON")) else []
    beside = ["--beside", checkout] if (checkout := os.environ.get("OLD_RELEASE")) else []
    with tempfile.TemporaryDirectory() as scratch:
        commands = {
            "end_to_end": lambda: ["end_to_end", data, *["--mnist-only"] * options.quick],
            "training": lambda: ["training", data / "mnist.npz", *torch],
            "serving_digits": lambda: ["serving", *digits_to_serve(data, Path(scratch))],
            "serving_photos": lambda: ["serving", *photos_to_serve(data, Path(scratch))],
            "compiled_steps": lambda: ["compiled_steps", *beside],
            "large_photos": lambda: ["large_photos"],
            "ingest": lambda: ["ingest"],
        }
        for name in options.only or commands:
            module, *arguments = commands[name]()
            record(name, measure("-m", f"benchmarks.{module}", *arguments).stdout)


if __name__ == "__main__":
    main()
