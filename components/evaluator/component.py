from pathlib import Path
from typing import ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.artifacts.step import (
    StepExecutor,
    UncachedDriver,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.wording import count
from pixelgate.components.evaluator import STEP
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.report import write_report, write_thumbnails
from pixelgate.components.evaluator.scoring import Scorer
from pixelgate.components.evaluator.verdict import evaluate
from pixelgate.components.model.info import saved_model_dir


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "serving_dir": ExecutionParameter(str),
        "options": ExecutionParameter(str),
        "cache_dir": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "model": ChannelParameter(standard_artifacts.Model),
    }
    OUTPUTS: ClassVar = output_parameters(STEP)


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
        cache_dir: str = "",
    ) -> StepReport:
        scorer = Scorer(Path(examples.uri), Path(cache_dir or self.scratch))
        result, handover = evaluate(
            self._context.pipeline_info.id,
            saved_model_dir(model.uri),
            scorer,
            Path(serving_dir),
            GateOptions.model_validate_json(options),
        )
        folder = Path(evaluation.uri)
        write_thumbnails(folder, scorer.pixels(result.rows_shown))
        write_report(folder, result, thumbnails_from=folder)

        handover.write(Path(blessing.uri))
        marker = "BLESSED" if result.blessed else "NOT_BLESSED"
        Path(blessing.uri, marker).write_bytes(result.reason.encode())
        blessing.set_int_custom_property("blessed", int(result.blessed))
        blessing.set_string_custom_property("verdict", result.verdict)
        if handover.served_version:
            served_dir = f"{serving_dir}/{handover.served_version}"
            blessing.set_string_custom_property("baseline_model", served_dir)
        return StepReport(
            summary=f"{result.accuracy:.2%} on {count(result.test_images, 'test image')}",
            notes=[result.reason] if result.verdict == "passed" else [],
            warnings=result.cautions,
        )


class Evaluator(BaseComponent):
    """Scores the exported model, and the one served from `serving_dir`, on the test split.

    Answers kept in `cache_dir` spare a later run from scoring the same model on the same image.
    """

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
        cache_dir: Path | None = None,
    ) -> None:
        super().__init__(
            Spec(
                examples=examples,
                model=model,
                serving_dir=str(serving_dir),
                options=(options or GateOptions()).model_dump_json(),
                cache_dir=cache_dir and str(cache_dir),
                **output_channels(STEP),
            )
        )
