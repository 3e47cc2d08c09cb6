"""Photos with no configuration: whole-process times, or accuracy over five folds."""

import argparse
import json
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean

from benchmarks.datasets import FOLDS
from benchmarks.processes import Measurement, measure, run_pixelgate

NEW_IN_A_NIGHT = 0.05
EMBEDDINGS = "pipelines/classifier/cache/embeddings"

NewFolder = Callable[[], Path]


def lay_out(files: Iterable[Path], folder: Path) -> Path:
    """As class folders, whatever split the files were in."""
    for file in files:
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / file.parent.name / f"{file.parent.parent.name}-{file.name}")
    return folder


def time_runs(files: list[Path], options: argparse.Namespace, new: NewFolder) -> None:
    def row(work: str, run: Measurement) -> None:
        figures = f"{run.seconds:.1f} | {run.peak_gb:.1f} | {run.json['accuracy']:.1%}"
        print(f"| {work} | {figures} |", flush=True)

    print(f"| {len(files):,} photos | Seconds | Peak GB | Accuracy |\n|---|--:|--:|--:|")
    tonight = round(NEW_IN_A_NIGHT * len(files))
    releases = {"pixelgate": None} | ({"0.2.1": options.earlier} if options.earlier else {})
    for name, release in releases.items():
        data, workdir = new(), new()
        for work, arrived in ("first run", files[tonight:]), ("the night", files[:tonight]):
            row(f"{name}, {work}", run_pixelgate(lay_out(arrived, data), workdir, release=release))
    data = lay_out(files[tonight:], new())
    for name in ["timm", "fastai"] if options.torch else []:
        script = f"benchmarks.baselines.plain_{name}"
        row(f"A {name} script", measure("-m", script, data, python=options.torch))


def grouped_folds(files: list[Path], new: NewFolder) -> list[Path]:
    """Train and test folders. Copies, crops and bursts share a fold."""
    everything = lay_out(files, new())
    found = measure("-m", "pixelgate", "check", everything, "--labels", "--json").json
    names = sorted(str(file.relative_to(everything)) for file in everything.glob("*/*"))
    random.Random(0).shuffle(names)
    fold_of = {name: place % FOLDS for place, name in enumerate(names)}
    for copies in [*found["duplicates"], *found["near_duplicates"], *found["scenes"]]:
        fold_of |= dict.fromkeys(copies, fold_of[copies[0]])

    folds = [new() for _ in range(FOLDS)]
    for number, fold in enumerate(folds):
        for name in names:
            link = fold / ("test" if fold_of[name] == number else "train") / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(everything / name)
    return folds


def accuracy(workdir: Path, photos: Path) -> float:
    """On every file. The releases' own reports count copies differently."""
    lines = measure("-m", "pixelgate", "predict", photos, "--workdir", workdir, "--json").stdout
    answers = map(json.loads, lines.splitlines())
    return mean(answer["label"] == Path(answer["path"]).parent.name for answer in answers)


def score_folds(files: list[Path], options: argparse.Namespace, new: NewFolder) -> None:
    scores: dict[str, list[float]] = defaultdict(list)
    store = new()
    for fold in grouped_folds(files, new)[: options.folds]:
        workdir = new()
        shutil.copytree(store, workdir / EMBEDDINGS)  # So that each photo is embedded once.
        run_pixelgate(fold, workdir)
        shutil.copytree(workdir / EMBEDDINGS, store, dirs_exist_ok=True)
        scores["pixelgate"].append(accuracy(workdir, fold / "test"))
        if options.earlier:
            run_pixelgate(fold, workdir := new(), release=options.earlier)
            scores["0.2.1"].append(accuracy(workdir, fold / "test"))
    print("| | Mean | Folds |\n|---|--:|---|")
    for name, values in scores.items():
        print(f"| {name} | {mean(values):.2%} | {', '.join(f'{each:.1%}' for each in values)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder with class folders of JPEGs in it")
    parser.add_argument("--folds", type=int, help="score this many of five folds, and time nothing")
    parser.add_argument("--most", type=int, help="use only this many photos")
    parser.add_argument("--earlier", type=Path, help="a checkout of release 0.2.1")
    parser.add_argument("--torch", help="a Python that has timm, scikit-learn and fastai")
    options = parser.parse_args()
    files = sorted(options.photos.rglob("*.jpg"))
    random.Random(0).shuffle(files)
    with tempfile.TemporaryDirectory() as scratch:
        run = score_folds if options.folds else time_runs
        run(files[: options.most], options, lambda: Path(tempfile.mkdtemp(dir=scratch)))


if __name__ == "__main__":
    main()
