"""What a model's own kind of image is like, in totals and percentiles. Drift is told from it."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pixelgate.components.model.info import EXTRA_ASSETS

_FILE = f"{EXTRA_ASSETS}/baseline.json"
_LEVELS = (np.arange(100) + 0.5) / 100

UNFAMILIAR_SHARE = 0.02
"""The share of its own kind of image that a model is set to call unfamiliar."""
CONFIDENCE, DISTANCE = "confidence", "distance"


class Spread(BaseModel):
    images: int
    percentiles: list[float]

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread":
        return cls(images=len(values), percentiles=np.quantile(values, _LEVELS).tolist())


class Baseline(BaseModel):
    threshold: float
    """An image whose distance is greater is unfamiliar."""
    answers: list[int]
    """How often each class was the answer."""
    measures: dict[str, Spread]
    """The appearance of the images; and the confidence and distance of any that were held out."""

    def write(self, model_dir: Path) -> None:
        (model_dir / _FILE).write_bytes(self.model_dump_json().encode())

    @classmethod
    def read(cls, model_dir: Path) -> "Baseline | None":
        """None for a version that was published without one."""
        path = model_dir / _FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None
