"""A first run on 95% of a data set's training images, and then the night that adds the rest.

python -m benchmarks.one_night TRAIN_AND_TEST_FOLDERS [KEY=VALUE]...
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.processes import run_pixelgate


def in_two_deliveries(source: Path) -> tuple[list[Path], list[Path]]:
    tonight = sorted(source.glob("train/*/*"))[::20]
    return sorted(set(source.glob("*/*/*")) - set(tonight)), tonight


def deliver(files: Iterable[Path], source: Path, data: Path) -> None:
    for file in files:
        link = data / file.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(file)


def main(source: Path, settings: list[str]) -> None:
    print("| Run | Outcome | Seconds | Of which the Trainer | Test accuracy |")
    print("|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        data, workdir = Path(scratch, "data"), Path(scratch, "work")
        for name, files in zip(["First", "5% more"], in_two_deliveries(source), strict=True):
            deliver(files, source, data)
            run = run_pixelgate(data, workdir, *settings)
            result = run.json
            seconds = f"{run.seconds:.0f} | {result['seconds']['Trainer']:.0f}"
            print(f"| {name} | {result['outcome']} | {seconds} | {result['accuracy']:.2%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
