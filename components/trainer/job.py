"""A training run as data, so that any process can carry it out."""

from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.learning.recipe import recipe_of, with_settings
from pixelgate.components.model.choice import Choice
from pixelgate.components.model.identity import Recipe
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.networks.options import ModelOptions


class TrainerSettings(BaseModel):
    model: ModelOptions
    train: TrainOptions
    tracking: TrackingOptions = TrackingOptions()
    export: ExportOptions = ExportOptions()
    checkpoint_dir: Path | None = None
    tensorboard_dir: Path | None = None
    serving_dir: Path | None = None
    ledger_dir: Path | None = None
    cache_dir: Path | None = None
    choice: Choice | None = None
    """The Tuner's, which `model` and `train` already follow."""

    @property
    def recipe(self) -> Recipe:
        return self.choice.recipe if self.choice else recipe_of(self.model, self.train)

    def following(self, choice: Choice) -> "TrainerSettings":
        model, train = with_settings(self.model, self.train, choice.settings)
        return self.model_copy(update={"model": model, "train": train, "choice": choice})


class Job(BaseModel):
    name: str
    settings: TrainerSettings
    examples_dir: Path
    transform_dir: Path
    model_dir: Path
    run_dir: Path
    scratch: Path

    @property
    def result_file(self) -> Path:
        """Where the chief leaves its JobResult."""
        return self.run_dir / "result.json"


class JobResult(BaseModel):
    report: StepReport
    resumed_from_step: int = 0
    checkpoint_dir: Path | None = None
    tensorboard_dir: Path | None = None

    def write(self, job: Job) -> None:
        job.result_file.write_bytes(self.model_dump_json().encode())
