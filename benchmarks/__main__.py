"""Runs the benchmarks, one at a time, and writes their tables into docs/performance.md."""

import argparse
import os
import re
import tempfile
from pathlib import Path

from benchmarks.datasets import unpack
from benchmarks.processes import measure, run_pixelgate

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def mnist_model_and_files(data: Path, scratch: Path) -> list[Path]:
    run_pixelgate(data / "mnist.npz", scratch / "work", recipe="mnist-fast")
    return [scratch / "work", unpack(data / "labels-csv-mnist-test.tar.gz", scratch / "files")]


def record(name: str, table: str) -> None:
    print(table, flush=True)
    before, _, after = re.split(f"<!-- /?{name} -->", PAGE.read_text())
    PAGE.write_text(f"{before}<!-- {name} -->\n\n{table}\n<!-- /{name} -->{after}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; default: all")
    options = parser.parse_args()

    mnist = options.data / "mnist.npz"
    torch = ["--torch", python] if (python := os.environ.get("TORCH_PYTHON")) else []
    with tempfile.TemporaryDirectory() as scratch:
        benchmarks = {
            "end_to_end": lambda: [options.data],
            "training": lambda: [mnist, *torch],
            "serving": lambda: mnist_model_and_files(options.data, Path(scratch)),
            "compiled_steps": list,
            "large_photos": list,
            "ingest": list,
        }
        for name in options.only or benchmarks:
            record(name, measure("-m", f"benchmarks.{name}", *benchmarks[name]()).stdout)


if __name__ == "__main__":
    main()
