from pathlib import Path
from typing import Any, ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.step import (
    StepDriver,
    StepExecutor,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.digests import digest
from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.model.choice import Choice, in_words
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.tuner import STEP
from pixelgate.components.tuner.choosing import choose
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.scope import why_nothing_is_open
from pixelgate.components.tuner.space import TuneOptions
from pixelgate.components.tuner.study import Study


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {"settings": ExecutionParameter(str)}
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "transform_graph": ChannelParameter(standard_artifacts.TransformGraph),
    }
    OUTPUTS: ClassVar = output_parameters(STEP)


class Driver(StepDriver):
    def stamp(self, **parameters: Any) -> str:
        settings = TunerSettings.model_validate_json(parameters["settings"])
        closed = why_nothing_is_open(settings, DataSummary.read(parameters["examples"].uri))
        return digest(settings.recipe, closed or settings.model.weights or dinov2.has_weights())


class Executor(StepExecutor):
    def run(
        self,
        *,
        examples: Artifact,
        transform_graph: Artifact,
        best_hyperparameters: Artifact,
        settings: str,
    ) -> StepReport:
        study = Study(
            name=self._context.pipeline_info.id,
            settings=TunerSettings.model_validate_json(settings),
            examples_dir=Path(examples.uri),
            transform_dir=Path(transform_graph.uri),
            scratch=self.scratch,
        )
        choice = choose(study)
        choice.write(Path(best_hyperparameters.uri))
        study.close()
        return _report(choice)


def _report(choice: Choice) -> StepReport:
    if not choice.basis:
        return StepReport(summary=choice.reason)
    return StepReport(summary=in_words(choice.settings), notes=[choice.reason])


class Tuner(BaseComponent):
    """Fills in the network and the settings that `model` and `train` leave open.

    Give it the Trainer's options and folders, so that the Trainer repeats none of its work. The
    choice of the model served from `serving_dir` stays until the data has changed much.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = Driver

    def __init__(
        self,
        examples: BaseChannel,
        transform_graph: BaseChannel,
        *,
        model: ModelOptions | None = None,
        train: TrainOptions | None = None,
        tune: TuneOptions | None = None,
        tracking: TrackingOptions | None = None,
        cache_dir: Path | None = None,
        checkpoint_dir: Path | None = None,
        tensorboard_dir: Path | None = None,
        serving_dir: Path | None = None,
    ) -> None:
        settings = TunerSettings(
            model=model or ModelOptions(),
            train=train or TrainOptions(),
            tune=tune or TuneOptions(),
            tracking=tracking or TrackingOptions(),
            cache_dir=cache_dir,
            checkpoint_dir=checkpoint_dir,
            tensorboard_dir=tensorboard_dir,
            serving_dir=serving_dir,
        )
        super().__init__(
            Spec(
                examples=examples,
                transform_graph=transform_graph,
                settings=settings.model_dump_json(),
                **output_channels(STEP),
            )
        )
