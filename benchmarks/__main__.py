"""Runs the benchmarks, one at a time, and writes their tables into docs/performance.md."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("only", nargs="*", help="the benchmarks to run; default: all")
    options = parser.parse_args()

    torch = ["--torch", python] if (python := os.environ.get("TORCH_PYTHON")) else []
    benchmarks = {
        "end_to_end": [options.data],
        "training": [options.data / "mnist.npz", *torch],
    }
    for name in options.only or benchmarks:
        command = [sys.executable, "-m", f"benchmarks.{name}", *benchmarks[name]]
        table = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(table)
        before, _, after = re.split(f"<!-- /?{name} -->", PAGE.read_text())
        PAGE.write_text(f"{before}<!-- {name} -->\n{table}<!-- /{name} -->{after}")


if __name__ == "__main__":
    main()
