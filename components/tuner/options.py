from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.learning.recipe import recipe_of, with_settings
from pixelgate.components.model.choice import Settings
from pixelgate.components.model.identity import Recipe
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.tuner.space import TuneOptions


class TunerSettings(BaseModel):
    model: ModelOptions
    train: TrainOptions
    tune: TuneOptions = TuneOptions()
    tracking: TrackingOptions = TrackingOptions()
    cache_dir: Path | None = None
    checkpoint_dir: Path | None = None
    tensorboard_dir: Path | None = None
    serving_dir: Path | None = None

    @property
    def recipe(self) -> Recipe:
        tune = self.tune.model_dump(mode="json", exclude_defaults=True)
        return recipe_of(self.model, self.train) | {f"tune.{key}": tune[key] for key in tune}

    def with_settings(self, settings: Settings) -> "TunerSettings":
        model, train = with_settings(self.model, self.train, settings)
        return self.model_copy(update={"model": model, "train": train})
