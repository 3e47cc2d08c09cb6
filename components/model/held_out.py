"""A model's answers to images as if it had never trained on them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

_FILE = "held_out.npz"


class HeldOut(NamedTuple):
    """Only a head that is fitted in closed form has these. They lie in the Model artifact,
    beside the SavedModel, and are never published."""

    ids: np.ndarray
    probabilities: np.ndarray
    """A row for each image, with its whole group left out, in the order of the model's classes."""

    def write(self, model_artifact_dir: Path) -> None:
        np.savez(model_artifact_dir / _FILE, **self._asdict())

    @classmethod
    def read(cls, model_artifact_dir: Path) -> "HeldOut | None":
        if not (model_artifact_dir / _FILE).exists():
            return None
        with np.load(model_artifact_dir / _FILE) as file:
            return cls(**file)
