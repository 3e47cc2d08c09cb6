from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.learning.recipe import recipe_of
from pixelgate.components.model.identity import Recipe
from pixelgate.components.networks.options import ModelOptions


class TunerSettings(BaseModel):
    model: ModelOptions
    train: TrainOptions
    tracking: TrackingOptions = TrackingOptions()
    cache_dir: Path | None = None
    checkpoint_dir: Path | None = None
    tensorboard_dir: Path | None = None
    serving_dir: Path | None = None

    @property
    def recipe(self) -> Recipe:
        return recipe_of(self.model, self.train)
