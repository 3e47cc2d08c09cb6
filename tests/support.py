"""Small real data, and ways to run the product on it."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from pixelgate import Config

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not beside us")

CLASSES = ("zero", "one", "two")
QUICK = ("train.max_steps=40",)


def digits(classes=3, per_class=60):
    """scikit-learn's 8x8 digits: uint8 images, and integer labels."""
    data = load_digits()
    rows = np.concatenate([np.flatnonzero(data.target == c)[:per_class] for c in range(classes)])
    return np.round(data.images[rows] * 255 / 16).astype(np.uint8), data.target[rows]


def encode(pixels, image_format="PNG", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, image_format, **options)
    return file.getvalue()


def write_folders(root, classes=CLASSES, per_class=60):
    """Digits as <root>/<class>/<number>.png."""
    for number, (image, label) in enumerate(zip(*digits(len(classes), per_class), strict=True)):
        path = root / classes[label] / f"{number:04d}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode(image))
    return root


def with_two_classes_swapped(data, copy):
    """An accident that the Reviewer stops."""
    for name, misfiled in zip(CLASSES, ["zero", "two", "one"], strict=True):
        shutil.copytree(data / name, copy / misfiled)
    return copy


def quick_config(data, workdir, *overrides):
    return Config.load(None, [f"data={data}", f"workdir={workdir}", *QUICK, *overrides])


def command(*arguments):
    return [sys.executable, "-m", "pixelgate", *map(str, arguments)]


def cli(*arguments, env=None, **options):
    return subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        timeout=400,
        env=os.environ | (env or {}),
        **options,
    )


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
