"""Whether 10-bit, 12-bit, thermal and float copies of a data set score as its 8-bit copy does.

python -m benchmarks.bit_depths [--fashion-mnist DIR] [--images 4000] [--steps 400] [--copies ...]
"""

import argparse
import gzip
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import pixelgate
from pixelgate.components.model.info import ModelInfo

COPIES: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "8-bit": (".png", lambda pixels: pixels.astype(np.uint8)),
    "10-bit": (".png", lambda pixels: pixels * 4),
    "12-bit": (".tif", lambda pixels: pixels * 16),
    "thermal": (".png", lambda pixels: pixels * 2 + 29_000),
    "float": (".tif", lambda pixels: pixels.astype(np.float32) / 250),
}


def read_idx(folder: Path, prefix: str, number: int) -> tuple[np.ndarray, np.ndarray]:
    def read(kind: str, header: int) -> np.ndarray:
        data = gzip.decompress((folder / f"{prefix}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8)[header:]

    return read("images-idx3", 16).reshape(-1, 28, 28)[:number], read("labels-idx1", 8)[:number]


def write_copy(folder: Path, copy: str, images: np.ndarray, labels: np.ndarray) -> Path:
    suffix, convert = COPIES[copy]
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(convert(image.astype(np.uint16))).save(folder / f"{label}/{number}{suffix}")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fashion-mnist", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--images", type=int, default=4000)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--copies", nargs="+", choices=COPIES, default=list(COPIES))
    arguments = parser.parse_args()
    images, labels = read_idx(arguments.fashion_mnist, "train", arguments.images)
    unseen = read_idx(arguments.fashion_mnist, "t10k", arguments.images)
    tenth = arguments.images // 10
    splits = {"test": slice(tenth), "val": slice(tenth, 2 * tenth), "train": slice(2 * tenth, None)}

    print("| Copy | Range | Unseen images, through the client |\n|---|---|---|")
    for copy in arguments.copies:
        with tempfile.TemporaryDirectory() as scratch:
            for split, rows in splits.items():
                write_copy(Path(scratch, "data", split), copy, images[rows], labels[rows])
            keys = [f"data={scratch}/data", f"workdir={scratch}/work", "model.name=lenet"]
            config = pixelgate.Config.load(None, [*keys, f"train.max_steps={arguments.steps}"])
            model_dir = pixelgate.run(config).model_dir
            assert model_dir
            with pixelgate.Client.load(model_dir) as client:
                answers = client.predict(write_copy(Path(scratch, "unseen"), copy, *unseen))
                accuracy = np.mean([a.label == Path(a.path).parent.name for a in answers])
            pixel_range = ModelInfo.read(model_dir).pixel_range or "None"
            print(f"| {copy} | {pixel_range} | {accuracy:.1%} |", flush=True)


if __name__ == "__main__":
    main()
