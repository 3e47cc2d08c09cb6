"""What the Tuner chose, why, and on what data. It is published with the model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.identity import Recipe

if TYPE_CHECKING:
    from pixelgate.components.artifacts.image_table import ImageTable

Settings = dict[str, Any]
"""Values for `model` and `train` keys, by dotted key."""

_FILE = "choice.json"
_SAMPLED_IDS = 128
_MUCH_GROWTH = 1.5


def in_words(settings: Settings) -> str:
    named = (f"{key.partition('.')[2]} {value}" for key, value in settings.items())
    return ", ".join(named).removeprefix("name ")


class Trial(BaseModel):
    settings: Settings
    method: Literal["cross-validation", "validation"]
    images: int
    accuracy: float
    loss: float
    """What ranks the trials of one method: squared error in cross-validation, and
    cross-entropy in validation."""


class Basis(BaseModel):
    """Enough about the data to tell, on a later night, whether it has changed much."""

    shape: ImageShape
    classes: int
    images: int
    lowest_ids: list[int]
    """Ids are hashes, so these are a fair sample."""

    @classmethod
    def of(cls, table: "ImageTable", shape: ImageShape) -> "Basis":
        lowest = np.unique(table.ids)[:_SAMPLED_IDS].tolist()
        classes = len(set(table.labels))
        return cls(shape=shape, classes=classes, images=len(table), lowest_ids=lowest)

    def still_describes(self, table: "ImageTable", shape: ImageShape) -> bool:
        is_same_task = (shape, len(set(table.labels))) == (self.shape, self.classes)
        share_left = np.isin(self.lowest_ids, table.ids).mean()
        has_grown = len(table) > _MUCH_GROWTH * self.images
        return is_same_task and not has_grown and bool(share_left >= 1 / _MUCH_GROWTH)


class Choice(BaseModel):
    settings: Settings = {}
    """They go on top of the user's."""
    reason: str
    recipe: Recipe
    """The user's options, for which it was made."""
    trials: list[Trial] = []
    basis: Basis | None = None
    """None if the data had no say."""
    is_makeshift: bool = False
    """The pretrained weights were out of reach, so the same data may give another choice."""

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> "Choice":
        return cls.model_validate_json((folder / _FILE).read_bytes())
