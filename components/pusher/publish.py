"""Publishes a version so that a server sees all of it or none of it."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from pixelgate.components.common.files import sync
from pixelgate.components.serving.model_info import ModelInfo
from pixelgate.components.serving.session import SessionModel
from pixelgate.components.serving.versions import Version, served_version


def publish(model_dir: Path, serving_dir: Path) -> Version:
    serving_dir.mkdir(parents=True, exist_ok=True)
    # Serving ignores a folder whose name is not a number.
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=serving_dir) as staging:
        staged = Path(shutil.copytree(model_dir, Path(staging, "model")))
        _test_load(staged)
        for path in [*staged.rglob("*"), staged]:
            sync(path)
        served = served_version(serving_dir)
        number = served.number + 1 if served else 1
        published = staged.rename(serving_dir / str(number))
    sync(serving_dir)
    return Version(number, published)


def _test_load(model_dir: Path) -> None:
    blank = np.zeros((1, *ModelInfo.read(model_dir).shape), np.uint8)
    with closing(SessionModel(model_dir)) as model:
        model.run("pixels", {"pixels": blank})
