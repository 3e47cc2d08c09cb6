"""A training run as data, so that any process can carry it out."""

from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.options import TrackingOptions, TrainOptions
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
    resumed_from_step: int
    checkpoint_dir: Path
    tensorboard_dir: Path
