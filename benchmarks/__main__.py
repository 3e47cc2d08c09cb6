"""Runs the benchmarks, one at a time, and writes their tables into docs/performance.md."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from benchmarks.datasets import unpack
from benchmarks.processes import measure, run_pixelgate

PAGE = Path(__file__).parents[1] / "docs/performance.md"
NARROW_CIFAR = "train.flip=true", "model.width=0.25"


def digits_to_serve(data: Path, scratch: Path) -> list[Path]:
    run_pixelgate(data / "mnist.npz", scratch / "digits", recipe="mnist-fast")
    return [scratch / "digits", unpack(data / "labels-csv-mnist-test.tar.gz", scratch / "pngs")]


def photos_to_serve(data: Path, scratch: Path) -> list[Path | str]:
    photos, workdir = unpack(data / "photos-flowers.tar.gz", scratch / "jpegs"), scratch / "photos"
    run_pixelgate(photos, workdir, "model.name=dinov2-small", "model.tuned_stages=0")
    exported = scratch / "int8.onnx"
    options = "--format=onnx", "--int8", "--margin=0.05", "--workdir", workdir, "-o", exported
    measure("-m", "pixelgate", "export", *options)
    return [workdir, photos, "--images=200", "--request=8", "--turns=1", "--exported", exported]


def record(name: str, table: str) -> None:
    """The page marks a place for each benchmark."""
    print(table, flush=True)
    place = rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)"
    PAGE.write_text(re.sub(place, lambda old: f"{old[1]}\n{table}\n{old[2]}", PAGE.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; default: all")
    options = parser.parse_args()

    data = options.data
    torch = ["--torch", python] if (python := os.environ.get("TORCH_PYTHON")) else []
    earlier = ["--earlier", checkout] if (checkout := os.environ.get("OLD_RELEASE")) else []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def unpacked(name: str) -> Path:
            return unpack(data / f"{name}.tar.gz", scratch / name)

        commands = {
            "flowers": lambda: ["photos", unpacked("photos-flowers"), *earlier, *torch],
            "trashnet": lambda: ["photos", unpacked("photos-trash"), *earlier, *torch],
            "end_to_end": lambda: ["end_to_end", data / "mnist.npz", *earlier],
            "one_night": lambda: ["one_night", unpacked("cifar10-jpeg"), *NARROW_CIFAR],
            "training": lambda: ["training", data / "mnist.npz", *torch],
            "serving_digits": lambda: ["serving", *digits_to_serve(data, scratch)],
            "serving_photos": lambda: ["serving", *photos_to_serve(data, scratch)],
            "compiled_steps": lambda: ["compiled_steps", *earlier],
            "large_photos": lambda: ["large_photos"],
            "ingest": lambda: ["ingest", "--photos=0"],
        }
        for name in options.only or commands:
            module, *arguments = commands[name]()
            record(name, measure("-m", f"benchmarks.{module}", *arguments).stdout)


if __name__ == "__main__":
    main()
