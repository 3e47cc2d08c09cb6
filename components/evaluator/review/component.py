from pathlib import Path
from typing import ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from pixelgate.components.artifacts.step import (
    StepExecutor,
    UncachedDriver,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.progress import StepReport
from pixelgate.components.evaluator import setting
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.report import write_stopped_report
from pixelgate.components.evaluator.report.exhibits import illustrate_review
from pixelgate.components.evaluator.review import STEP
from pixelgate.components.evaluator.review.reviewing import review_data


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = setting.PARAMETERS
    INPUTS: ClassVar = {"examples": ChannelParameter(standard_artifacts.Examples)}
    OUTPUTS: ClassVar = output_parameters(STEP)


class Executor(StepExecutor):
    def run(self, *, examples: Artifact, review: Artifact, **given: str) -> StepReport:
        name, folder = self._context.pipeline_info.id, Path(review.uri)
        where = setting.Setting.of(name, examples.uri, self.scratch, given)
        found = review_data(where)
        if found.stops_the_run:
            illustrate_review(found, where, folder)
            write_stopped_report(folder, found, thumbnails_from=folder)
        found.write(folder)
        return StepReport(
            summary=found.summary,
            notes=["gate.override confirms these changes."] if found.confirmed else [],
            ends_the_run=found.stops_the_run,
        )


class Reviewer(BaseComponent):
    """Checks the data against the version served from `serving_dir`, before anything is trained.

    pixelgate's runners stop at its objections. Under any other, the Evaluator rejects the model.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = UncachedDriver

    def __init__(
        self,
        examples: BaseChannel,
        *,
        serving_dir: Path,
        options: GateOptions | None = None,
        ledger_dir: Path | None = None,
        cache_dir: Path | None = None,
    ) -> None:
        parameters = setting.parameters(serving_dir, options, ledger_dir, cache_dir)
        super().__init__(Spec(examples=examples, **parameters, **output_channels(STEP)))
