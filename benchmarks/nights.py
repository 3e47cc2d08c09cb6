"""Nights on which the data grows: continuing from the served model, beside training from the start.

Each night is a whole run. Models are judged on test images that no run sees.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pixelgate
from pixelgate.components.model.info import ModelInfo

import tensorflow as tf  # isort: skip

GROWTH = 1.05


class Night(NamedTuple):
    outcome: str
    continued: bool
    steps: int
    seconds: float
    right: np.ndarray
    """For each unseen image, whether the model served after that night gets it right."""


def run_night(
    data: dict[str, np.ndarray], images: int, workdir: Path, settings: list[str]
) -> Night:
    file = workdir.with_suffix(".npz")
    np.savez(file, x=data["x_train"][:images], y=data["y_train"][:images])
    overrides = [f"data={file}", f"workdir={workdir}", *settings]
    result = pixelgate.run(pixelgate.Config.load(None, overrides))
    info = ModelInfo.read(result.model_dir)
    model = tf.saved_model.load(str(result.model_dir))
    pixels = data["x_test"].reshape(-1, *info.shape)
    labels = model.signatures["pixels"](pixels=pixels)["label"].numpy().astype(int)
    seconds = sum(result.seconds.values())
    right = labels == data["y_test"].ravel()
    return Night(result.outcome, bool(info.ancestor), info.history[-1].step, seconds, right)


def newly_wrong(before: Night, after: Night) -> float:
    return float(np.mean(before.right & ~after.right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("npz", type=Path, help="x_train, y_train, x_test and y_test, shuffled")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--images", type=int, default=1500, help="on the first night")
    parser.add_argument("--nights", type=int, default=20)
    parser.add_argument(
        "--compare", type=int, nargs="*", default=[1, 4, 19], help="on these nights"
    )
    options = parser.parse_args()
    data = dict(np.load(options.npz))

    def show(number: int, images: int, before: Night, night: Night, how: str) -> None:
        scores = f"{night.right.mean():.2%} | {newly_wrong(before, night):.2%}"
        cost = f"{night.steps:,} | {night.seconds:.0f}"
        print(
            f"| {number} | {images:,} | {how} | {night.outcome} | {cost} | {scores} |", flush=True
        )

    print("| Night | Images | Training | Outcome | Steps | Seconds | Accuracy | Newly wrong |")
    print("|--:|--:|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        nights: list[Night] = []
        for number in range(options.nights + 1):
            images = round(options.images * GROWTH**number)
            night = run_night(data, images, Path(scratch, "nightly"), options.settings)
            before = nights[-1] if nights else night
            show(
                number, images, before, night, "continued" if night.continued else "from the start"
            )
            if number in options.compare:
                fresh = run_night(data, images, Path(scratch, f"fresh-{number}"), options.settings)
                show(number, images, before, fresh, "beside it, in an empty workdir")
            nights.append(night)


if __name__ == "__main__":
    main()
