"""What an exported model says about itself, readable without TensorFlow."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pixelgate.components.common.stored_formats import FORMAT, upgraded
from pixelgate.components.images.shape import ImageShape, PixelRange
from pixelgate.components.model.choice import Choice
from pixelgate.components.model.identity import NO_ANCESTOR, Recipe

# TensorFlow Serving ignores what it does not know in this folder.
EXTRA_ASSETS = "assets.extra"
_INFO_FILE = f"{EXTRA_ASSETS}/model_info.json"
TRAINED_ON_FILE = f"{EXTRA_ASSETS}/trained_on.npy"
"""The ids of the images that the model and its ancestors trained on."""


class HistoryRow(BaseModel):
    """Training since the row before, and the validation that followed it."""

    epoch: float
    step: int
    train_loss: float
    train_accuracy: float
    validation_loss: float | None
    validation_accuracy: float | None
    seconds: float


class Growth(BaseModel):
    """How far a model that continues another has come since a training from the start."""

    continuations: int = 0
    added_images: int = 0


class ModelInfo(BaseModel):
    format: int = FORMAT
    model_id: str
    training_key: str
    ancestor: str = NO_ANCESTOR
    """The id of the served model that its training started from."""
    growth: Growth = Growth()
    classes: list[str]
    shape: ImageShape
    pixel_range: PixelRange | None = None
    data_fingerprint: str
    settings: dict[str, Any]
    """The `model` and `train` options, with the automatic ones filled in."""
    recipe: Recipe
    choice: Choice | None = None
    """The Tuner's, if there was one."""
    embeddings: str | None = None
    """Of a frozen network: the kind that its head was fitted to."""
    parameters: int
    temperature: float
    history: list[HistoryRow]

    def write(self, model_dir: Path) -> None:
        (model_dir / _INFO_FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, model_dir: Path) -> "ModelInfo":
        document = (model_dir / _INFO_FILE).read_bytes()
        return cls.model_validate_json(upgraded(document, "model info", model_dir))


def saved_model_dir(model_artifact_dir: str | Path) -> Path:
    """Where a TFX Model artifact keeps its SavedModel."""
    return Path(model_artifact_dir, "Format-Serving")
