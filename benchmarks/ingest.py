"""How ingest grows with the data, and whether a run stays under a memory cap that its data exceeds.

python -m benchmarks.ingest [--images 70000] [--form npz|folders] [--photos 16000] [--cap-gb 2]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from benchmarks.processes import measure, run_pixelgate

GROWTH, ALLOWED_GROWTH = 10, 12
PHOTO_SIDE = 224
STEPS = "ExampleGen", "Reviewer", "Transform"


def crops(number: int, side: int, mode: str) -> Iterator[tuple[np.ndarray, int]]:
    """Distinct pieces of scikit-learn's two photos, each with the number of its photo."""
    photos = [Image.fromarray(photo).convert(mode) for photo in load_sample_images().images]
    views = [np.asarray(photo)[:, ::step] for step in (1, -1) for photo in photos]
    rows, columns = photos[0].height - side, photos[0].width - side
    for choice in np.random.default_rng(0).permutation(len(views) * rows * columns)[:number]:
        view, top, left = np.unravel_index(choice, (len(views), rows, columns))
        yield views[view][top : top + side, left : left + side], view % 2


def write_folders(root: Path, images: Iterator[tuple[np.ndarray, int]], suffix: str) -> Path:
    for number, (pixels, label) in enumerate(images):
        path = root / str(label) / f"{number}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    return root


def write_small_images(root: Path, number: int, form: str) -> Path:
    if form == "folders":
        return write_folders(root / "data", crops(number, 28, "L"), ".png")
    images = np.empty((number, 28, 28), np.uint8)
    labels = np.empty(number, np.uint8)
    for row, (pixels, label) in enumerate(crops(number, 28, "L")):
        images[row], labels[row] = pixels, label
    np.savez(root / "data.npz", x=images, y=labels)
    return root / "data.npz"


def time_first_steps(data: str, workdir: str) -> None:
    """Runs in a process of its own, so that its peak memory is its own."""
    from pixelgate import Config, create_pipeline
    from pixelgate.pipeline.runner.launch import Launcher
    from pixelgate.pipeline.runner.local import prepare

    config = Config(data=data, workdir=Path(workdir))
    prepare(config)
    launcher = Launcher(create_pipeline(config), "benchmark")
    print(json.dumps([launcher.launch(step).seconds for step in STEPS]))


def growth(images: int, form: str) -> None:
    print(f"| 28x28 images, as {form} | {' | '.join(STEPS)} | Whole process | Peak memory |")
    print("|---|---|---|---|---|---|")
    times = []
    for number in (images, GROWTH * images):
        with tempfile.TemporaryDirectory() as scratch:
            data = write_small_images(Path(scratch), number, form)
            run = measure("-m", "benchmarks.ingest", "--steps", data, Path(scratch, "work"))
        times.append([*run.json, run.seconds])
        cells = " | ".join(f"{seconds:.1f} s" for seconds in times[-1])
        print(f"| {number:,} | {cells} | {run.peak_gb:.2f} GB |")
    ratios = " | ".join(f"{large / small:.1f}x" for small, large in zip(*times, strict=True))
    print(f"| Growth, at most {ALLOWED_GROWTH}x | {ratios} | |")


def under_a_cap(photos: int, cap_gb: float) -> None:
    settings = ["model.name=small-cnn", "model.width=0.25", "train.max_steps=30"]
    settings += ["train.batch_size=32", "train.memory_mb=256"]
    with tempfile.TemporaryDirectory() as scratch:
        data = write_folders(Path(scratch, "data"), crops(photos, PHOTO_SIDE, "RGB"), ".jpg")
        run = run_pixelgate(data, Path(scratch, "work"), *settings)
    decoded_gb, outcome = photos * PHOTO_SIDE**2 * 3 / 1e9, run.json["outcome"]
    print("\n| Photos | Decoded | Cap | Peak memory of the whole run | Outcome | Seconds |")
    print("|---|---|---|---|---|---|")
    cells = f"{decoded_gb:.2f} GB | {cap_gb:g} GB | {run.peak_gb:.2f} GB"
    print(f"| {photos:,} | {cells} | {outcome} | {run.seconds:.0f} |")
    if run.peak_gb > cap_gb:
        sys.exit("The run went over its cap.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=70_000, help="0 leaves this part out")
    parser.add_argument("--form", choices=["npz", "folders"], default="npz")
    parser.add_argument("--photos", type=int, default=16_000, help="0 leaves this part out")
    parser.add_argument("--cap-gb", type=float, default=2)
    parser.add_argument("--steps", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.steps:
        time_first_steps(*arguments.steps)
        return
    if arguments.images:
        growth(arguments.images, arguments.form)
    if arguments.photos:
        under_a_cap(arguments.photos, arguments.cap_gb)


if __name__ == "__main__":
    main()
