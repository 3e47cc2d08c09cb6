"""The configuration: each step's own options, composed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from pixelgate.components.common.options import Options
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.pusher.options import NotifyOptions, PublishOptions, RetentionOptions
from pixelgate.components.serving.options import DEFAULT_NAME
from pixelgate.components.tuner.space import TuneOptions
from pixelgate.pipeline.config.loading import load_options
from pixelgate.pipeline.kubeflow.options import KubeflowOptions

DEFAULT_WORKDIR = Path("pixelgate-work")

PathText = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]


class Config(Options):
    name: str = Field(DEFAULT_NAME, pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")
    """The model's name in TensorFlow Serving: letters, digits, `-` and `_`."""
    data: PathText | None = Field(None, min_length=1)
    """The labelled images: a path, an `s3://` or `gs://` URL, or a built-in data set's name."""
    workdir: Path = DEFAULT_WORKDIR
    """Where everything is written."""
    beam_args: tuple[str, ...] = ()
    """Arguments for Beam in ExampleGen and Transform."""
    images: ImageOptions = ImageOptions()
    model: ModelOptions = ModelOptions()
    train: TrainOptions = TrainOptions()
    tune: TuneOptions = TuneOptions()
    tracking: TrackingOptions = TrackingOptions()
    export: ExportOptions = ExportOptions()
    gate: GateOptions = GateOptions()
    publish: PublishOptions = PublishOptions()
    notify: NotifyOptions = NotifyOptions()
    retention: RetentionOptions = RetentionOptions()
    kubeflow: KubeflowOptions = KubeflowOptions()

    @classmethod
    def load(cls, source: str | Path | None = None, overrides: Iterable[str] = ()) -> "Config":
        """Reads a YAML file or a built-in recipe, then applies overrides such as "train.seed=1"."""
        return load_options(cls, source, overrides)
