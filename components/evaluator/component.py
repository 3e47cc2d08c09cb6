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
from pixelgate.components.evaluator import STEP, setting
from pixelgate.components.evaluator.ledger_entries import write_ledger
from pixelgate.components.evaluator.objections import Review
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.report import write_report
from pixelgate.components.evaluator.report.exhibits import illustrate
from pixelgate.components.evaluator.review.reviewing import review_data
from pixelgate.components.evaluator.verdict import judge
from pixelgate.components.learning.embeddings import forget_lost_images
from pixelgate.components.model.info import saved_model_dir
from pixelgate.components.registry.blessing import LEDGER_FOLDER
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import served_version


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = setting.PARAMETERS
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "model": ChannelParameter(standard_artifacts.Model),
        "review": ChannelParameter(standard_artifacts.ExampleAnomalies, optional=True),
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
        review: Artifact | None = None,
        **given: str,
    ) -> StepReport:
        where = setting.Setting.of(
            self._context.pipeline_info.id, examples.uri, self.scratch, given
        )
        reviewed = Review.read(Path(review.uri)) if review else None
        served = served_version(where.serving_dir)
        if not reviewed or reviewed.served_version != (served and served.number):
            reviewed = review_data(where)
        result, handover, answers = judge(Path(model.uri), reviewed, where)
        has_ledger = Ledger.of_model(where.ledger_dir, handover.card.model_id)
        if (
            where.ledger_dir
            and result.blessed
            and not (result.verdict == "unchanged" and has_ledger)
        ):
            write_ledger(
                Path(blessing.uri, LEDGER_FOLDER), where.examples_dir, where.store_dir, answers
            )

        if result.verdict == "passed":
            forget_lost_images(where.examples_dir, where.store_dir)

        folder = Path(evaluation.uri)
        illustrate(result, saved_model_dir(model.uri), where, folder)
        write_report(folder, result, thumbnails_from=folder, serving_dir=where.serving_dir)

        handover.write(Path(blessing.uri))
        marker = "BLESSED" if result.blessed else "NOT_BLESSED"
        Path(blessing.uri, marker).write_bytes(result.reason.encode())
        blessing.set_int_custom_property("blessed", int(result.blessed))
        blessing.set_string_custom_property("verdict", result.verdict)
        if handover.served_version:
            served_dir = str(where.serving_dir / str(handover.served_version))
            blessing.set_string_custom_property("baseline_model", served_dir)
        notes = [result.reason] if result.verdict == "passed" else []
        if result.served:
            share = result.served.newly_wrong_share
            notes.append(f"{share:.1%} of those images went from right to wrong.")
        return StepReport(
            summary=f"{result.accuracy:.2%} on {result.scored_images}",
            notes=notes,
            warnings=result.cautions,
        )


class Evaluator(BaseComponent):
    """Scores the exported model, and decides whether it may replace the one in `serving_dir`.

    It reviews the data itself, unless it is given a Reviewer's `review`. `ledger_dir` is the
    Pusher's. The images' features are kept in `cache_dir`.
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
        ledger_dir: Path | None = None,
        review: BaseChannel | None = None,
    ) -> None:
        parameters = setting.parameters(serving_dir, options, ledger_dir, cache_dir)
        inputs = {"examples": examples, "model": model, "review": review}
        super().__init__(Spec(**inputs, **parameters, **output_channels(STEP)))
