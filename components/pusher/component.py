from pathlib import Path
from typing import ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, Channel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.step import StepExecutor, UncachedDriver
from pixelgate.components.pusher.publish import publish
from pixelgate.components.serving.model_info import ModelInfo, saved_model_dir
from pixelgate.components.serving.versions import served_version


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {"serving_dir": ExecutionParameter(str)}
    INPUTS: ClassVar = {
        "model": ChannelParameter(standard_artifacts.Model),
        "model_blessing": ChannelParameter(standard_artifacts.ModelBlessing),
    }
    OUTPUTS: ClassVar = {"pushed_model": ChannelParameter(standard_artifacts.PushedModel)}


class Executor(StepExecutor):
    def run(
        self, *, model: Artifact, model_blessing: Artifact, pushed_model: Artifact, serving_dir: str
    ) -> StepReport:
        model_dir, served = saved_model_dir(model.uri), served_version(Path(serving_dir))
        if served and ModelInfo.read(served.path).model_id == ModelInfo.read(model_dir).model_id:
            outcome, summary = "unchanged", f"version {served.number} is this model already"
        elif not model_blessing.get_int_custom_property("blessed"):
            outcome, summary = "rejected", "nothing published"
        else:
            version = publish(model_dir, Path(serving_dir))
            outcome, summary = "pushed", f"published version {version.number}"
            pushed_model.set_string_custom_property("pushed_version", str(version.number))
            pushed_model.set_string_custom_property("pushed_destination", str(version.path))
        pushed_model.set_int_custom_property("pushed", int(outcome == "pushed"))
        pushed_model.set_string_custom_property("outcome", outcome)
        return StepReport(summary=summary)


class Pusher(BaseComponent):
    """Publishes a blessed model as the next version in `serving_dir`, unless it is served."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = UncachedDriver

    def __init__(
        self, model: BaseChannel, model_blessing: BaseChannel, *, serving_dir: Path
    ) -> None:
        super().__init__(
            Spec(
                model=model,
                model_blessing=model_blessing,
                serving_dir=str(serving_dir),
                pushed_model=Channel(standard_artifacts.PushedModel),
            )
        )
