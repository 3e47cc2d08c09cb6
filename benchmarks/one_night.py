"""The night that adds a twentieth to the training images: continued, and from the start.

python -m benchmarks.one_night TRAIN_AND_TEST_FOLDERS [KEY=VALUE]...
"""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.processes import run_pixelgate
from pixelgate.components.model.info import ModelInfo


def in_two_deliveries(source: Path) -> tuple[list[Path], list[Path]]:
    tonight = sorted(source.glob("train/*/*"))[::20]
    return sorted(set(source.glob("*/*/*")) - set(tonight)), tonight


def deliver(files: Iterable[Path], source: Path, data: Path) -> None:
    for file in files:
        link = data / file.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.hardlink_to(file)


def main(source: Path, settings: list[str]) -> None:
    def row(name: str, *more_settings: str) -> None:
        run = run_pixelgate(data, workdir, *settings, *more_settings)
        outcome, trainer = run.json["outcome"], run.json["seconds"]["Trainer"]
        steps = ModelInfo.read(Path(run.json["model_dir"])).history[-1].step
        figures = f"{steps:,} | {run.seconds:.0f} | {trainer:.0f} | {run.json['accuracy']:.2%}"
        print(f"| {name} | {outcome} | {figures} |", flush=True)

    print("| Run | Outcome | Steps | Seconds | Of which the Trainer | Test accuracy |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        data, workdir, saved = (Path(scratch, name) for name in ("data", "work", "saved"))
        earlier, tonight = in_two_deliveries(source)
        deliver(earlier, source, data)
        row("The first, on 95%")
        shutil.copytree(workdir, saved, symlinks=True)
        deliver(tonight, source, data)
        row("The night")
        shutil.rmtree(workdir)
        saved.rename(workdir)
        row("The same night, from the start", "train.warm_start=false")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
