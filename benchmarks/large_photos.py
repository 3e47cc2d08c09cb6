"""12-megapixel JPEGs: ExampleGen beside Keras's loader, and the export beside a plain one.

python -m benchmarks.large_photos [--photos 120] [--repeats 3]
"""

import argparse
import os
import tempfile
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

import pixelgate
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.baseline import Baseline
from pixelgate.components.model.classifier import KnownImages
from pixelgate.components.model.familiarity import Familiarity
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.signatures import export_model
from pixelgate.pipeline.runner.launch import Launcher
from pixelgate.pipeline.runner.local import prepare

# isort: split
import keras  # After pixelgate, so that both sides get the same TensorFlow settings.
import tensorflow as tf

from benchmarks.baselines.tuner import untuned

WIDTH, HEIGHT = 4000, 3000
SHAPE = ImageShape(224, 224, 3)
BATCH = 8
# Bilinear is the default, and looks at under 2% of such a photo. Area uses every pixel, as we do.
METHODS = ("bilinear", "area")

Work = Callable[[], object]


def write_photos(root: Path, number: int) -> list[Path]:
    """Tiled from scikit-learn's two photos at twice their size, which gives a phone's file size."""
    tiles = [Image.fromarray(photo).resize((1280, 854)) for photo in load_sample_images().images]
    mosaics = [np.tile(np.asarray(tile), (4, 4, 1)) for tile in tiles]
    paths = [root / str(index % 2) / f"{index}.jpg" for index in range(number)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        left = index % 1000
        Image.fromarray(mosaics[index % 2][:HEIGHT, left : left + WIDTH]).save(path, quality=92)
    return paths


def example_gen(data: Path, workdir: Path) -> None:
    """The whole step: hashing, decoding, findings and writing the Examples."""
    config = pixelgate.Config(data=str(data), workdir=workdir)
    prepare(config)
    Launcher(pixelgate.create_pipeline(config), uuid.uuid4().hex).launch("ExampleGen")


def first_ingest(data: Path) -> None:
    with tempfile.TemporaryDirectory() as workdir:
        example_gen(data, Path(workdir))


def later_ingest(data: Path, workdir: Path) -> None:
    """A byte at its end makes a photo new, and leaves it readable."""
    for path in sorted(data.rglob("*.jpg"))[::10]:
        with path.open("ab") as file:
            file.write(b"\0")
    example_gen(data, workdir)


def keras_loader(data: Path) -> None:
    """One pass, which writes nothing."""
    load = keras.utils.image_dataset_from_directory
    for _ in untuned(load(data, image_size=SHAPE[:2], verbose=False)):
        pass


def only_decode(files: list[bytes], ratio: int) -> None:
    """At a ratio of 8, little is left but the Huffman codes, which every reader must go through."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(lambda file: tf.io.decode_jpeg(file, ratio=ratio).shape, files))


def export_all(folder: Path) -> None:
    """One small network, so that what differs is the way from the file to its input."""
    layers = keras.layers
    network = keras.Sequential(
        [keras.Input(SHAPE), layers.Conv2D(16, 3, 4), layers.GlobalAvgPool2D(), layers.Dense(2)]
    )
    info = ModelInfo(
        **{"model_id": "", "classes": ["0", "1"], "shape": SHAPE, "data_fingerprint": ""},
        **{"settings": {}, "parameters": network.count_params(), "temperature": 1, "history": []},
        training_key="",
        recipe={},
    )
    export_model(
        folder / "ours",
        network=network,
        preprocess=lambda pixels: tf.cast(pixels, tf.float32),
        info=info,
        known=KnownImages(
            Familiarity.fit(np.eye(16, dtype="f4"), np.zeros(16)),
            Baseline(threshold=1, answers=[], measures={}),
        ),
        trained_on=np.empty(0),
        options=ExportOptions(),
    )
    for method in METHODS:
        export_plainly(folder / method, network, method)


def export_plainly(model_dir: Path, network: keras.Model, method: str) -> None:
    def decode(file: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(tf.io.decode_jpeg(file, channels=3), SHAPE[:2], method)

    def serve(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = tf.map_fn(decode, image_bytes, fn_output_signature=tf.float32)
        return {"probabilities": tf.nn.softmax(network(images))}

    archive = keras.export.ExportArchive()
    archive.track(network)
    archive.add_endpoint("serving_default", serve, [tf.TensorSpec([None], tf.string)])
    archive.write_out(str(model_dir), verbose=False)


def predict(model_dir: Path, files: list[bytes]) -> Work:
    model = SessionModel(model_dir)
    return lambda: [model.predict(files[at : at + BATCH]) for at in range(0, len(files), BATCH)]


def compare(name: str, photos: int, repeats: int, ours: Work, others: dict[str, Work]) -> None:
    """The sides take turns. Each one's first turn traces its graphs, and is not counted."""
    turns = [
        [timeit(work, number=1) for work in (ours, *others.values())] for _ in range(repeats + 1)
    ]
    our_rate, *rates = photos / np.median(turns[1:], axis=0)
    for other, rate in zip(others, rates, strict=True):
        print(f"| {name} | {our_rate:.1f} | {other} | {rate:.1f} | {our_rate / rate:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=120)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    sizes = arguments.photos, arguments.repeats

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        files = [path.read_bytes() for path in write_photos(data, arguments.photos)]
        export_all(Path(scratch))
        print(f"{len(files)} photos of {np.mean(list(map(len, files))) / 1e6:.1f} MB.\n")
        print("| Work | Photos/s | Beside | Photos/s | Ratio |\n|---|---|---|---|---|")
        loaders = {"Keras's loader, bilinear": partial(keras_loader, data)}
        compare("ExampleGen", *sizes, partial(first_ingest, data), loaders)
        later = partial(later_ingest, data, Path(scratch, "work"))
        compare("ExampleGen again, nine tenths from its cache", *sizes, later, loaders)
        plain = {f"A plain export, {m}": predict(Path(scratch, m), files) for m in METHODS}
        compare("The export", *sizes, predict(Path(scratch, "ours"), files), plain)
        whole = {"Decoding alone, at full size": partial(only_decode, files, 1)}
        compare("Decoding alone, at an eighth", *sizes, partial(only_decode, files, 8), whole)


if __name__ == "__main__":
    main()
