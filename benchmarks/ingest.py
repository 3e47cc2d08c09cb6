"""How a night grows with the data, and whether a run stays under a cap that its data exceeds.

python -m benchmarks.ingest [--images 70000] [--photos 16000] [--cap-gb 2]
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from benchmarks.processes import run_pixelgate

GROWTH, ALLOWED_GROWTH = 10, 12
PHOTO_SIDE = 224
STEPS = "ExampleGen", "Reviewer", "Transform", "Evaluator"


def crops(number: int, side: int) -> Iterator[tuple[np.ndarray, int]]:
    """Distinct pieces of scikit-learn's two photos, each with the number of its photo."""
    photos = load_sample_images().images
    views = [photo[:, ::step] for step in (1, -1) for photo in photos]
    rows, columns = np.subtract(photos[0].shape[:2], side)
    for choice in np.random.default_rng(0).permutation(len(views) * rows * columns)[:number]:
        view, top, left = np.unravel_index(choice, (len(views), rows, columns))
        yield views[view][top : top + side, left : left + side], view % 2


def write_folders(root: Path, images: Iterator[tuple[np.ndarray, int]]) -> Path:
    for number, (pixels, label) in enumerate(images):
        path = root / str(label) / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    return root


def write_patterns(file: Path, number: int) -> Path:
    """Dark and light ones, all unrelated. More of them begin with the same ones."""
    cells = np.random.default_rng(0).integers(200, size=(number, 7, 7), dtype=np.uint8)
    labels = np.arange(number) % 2
    cells[labels == 1] += 40
    np.savez(file, x=cells.repeat(4, axis=1).repeat(4, axis=2), y=labels)
    return file


def growth(images: int) -> None:
    print(f"| 28x28 images | {' | '.join(STEPS)} | Whole night | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    times = []
    for number in (images, GROWTH * images):
        with tempfile.TemporaryDirectory() as scratch:
            for so_far in number - number // 20, number:
                data = write_patterns(Path(scratch, "data.npz"), so_far)
                run = run_pixelgate(data, Path(scratch, "work"), "train.max_steps=50")
        times.append([*(run.json["seconds"][step] for step in STEPS), run.seconds])
        cells = " | ".join(f"{seconds:.1f} s" for seconds in times[-1])
        print(f"| {number:,} | {cells} | {run.peak_gb:.2f} GB |")
    ratios = " | ".join(f"{large / small:.1f}x" for small, large in zip(*times, strict=True))
    print(f"| Growth, at most {ALLOWED_GROWTH}x | {ratios} | |")


def under_a_cap(photos: int, cap_gb: float) -> None:
    settings = ["model.name=small-cnn", "model.width=0.25", "train.max_steps=30"]
    settings += ["train.batch_size=32", "train.memory_mb=256"]
    with tempfile.TemporaryDirectory() as scratch:
        data = write_folders(Path(scratch, "data"), crops(photos, PHOTO_SIDE))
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
    parser.add_argument("--photos", type=int, default=16_000, help="0 leaves this part out")
    parser.add_argument("--cap-gb", type=float, default=2)
    arguments = parser.parse_args()
    if arguments.images:
        growth(arguments.images)
    if arguments.photos:
        under_a_cap(arguments.photos, arguments.cap_gb)


if __name__ == "__main__":
    main()
