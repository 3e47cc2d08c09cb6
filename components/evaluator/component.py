from pathlib import Path
from typing import ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, Channel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.common.progress import StepReport, count
from pixelgate.components.common.step import StepExecutor, UncachedDriver
from pixelgate.components.evaluator.gate import judge
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.scoring import score
from pixelgate.components.serving.model_info import ModelInfo, saved_model_dir
from pixelgate.components.serving.versions import served_version


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "serving_dir": ExecutionParameter(str),
        "options": ExecutionParameter(str),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "model": ChannelParameter(standard_artifacts.Model),
    }
    OUTPUTS: ClassVar = {
        "evaluation": ChannelParameter(standard_artifacts.ModelEvaluation),
        "blessing": ChannelParameter(standard_artifacts.ModelBlessing),
    }


class Executor(StepExecutor):
    def run(
        self,
        *,
        examples: Artifact,
        model: Artifact,
        evaluation: Artifact,
        blessing: Artifact,
        serving_dir: str,
        options: str,
    ) -> StepReport:
        model_dir, examples_dir = saved_model_dir(model.uri), Path(examples.uri)
        candidate = score(model_dir, examples_dir, "Scoring")
        baseline = None
        if served := served_version(Path(serving_dir)):
            same = ModelInfo.read(served.path).model_id == ModelInfo.read(model_dir).model_id
            baseline = (
                candidate if same else score(served.path, examples_dir, "Scoring the served model")
            )
            blessing.set_string_custom_property("baseline_model", str(served.path))
        gate = GateOptions.model_validate_json(options)
        result = judge(candidate, baseline, served.number if served else None, gate)

        result.write(Path(evaluation.uri))
        verdict = "BLESSED" if result.blessed else "NOT_BLESSED"
        Path(blessing.uri, verdict).write_bytes(result.reason.encode())
        blessing.set_int_custom_property("blessed", int(result.blessed))
        blessing.set_string_custom_property("reason", result.reason)
        return StepReport(
            summary=f"{result.accuracy:.2%} on {count(result.test_images, 'test image')}",
            notes=[result.reason],
        )


class Evaluator(BaseComponent):
    """Scores the exported model, and the one served from `serving_dir`, on the test split."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = UncachedDriver

    def __init__(
        self,
        examples: BaseChannel,
        model: BaseChannel,
        *,
        serving_dir: Path,
        options: GateOptions | None = None,
    ) -> None:
        super().__init__(
            Spec(
                examples=examples,
                model=model,
                serving_dir=str(serving_dir),
                options=(options or GateOptions()).model_dump_json(),
                evaluation=Channel(standard_artifacts.ModelEvaluation),
                blessing=Channel(standard_artifacts.ModelBlessing),
            )
        )
