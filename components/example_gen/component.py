from pathlib import Path
from typing import Any, ClassVar

from tfx.dsl.components.base.base_beam_component import BaseBeamComponent
from tfx.dsl.components.base.executor_spec import BeamExecutorSpec
from tfx.types import Artifact, Channel, ComponentSpec, artifact_utils, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.common.examples import SPLITS, TRAIN
from pixelgate.components.common.progress import StepReport, count
from pixelgate.components.common.step import StepDriver, StepExecutor
from pixelgate.components.example_gen.ingest import ingest
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import locate, open_source


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "data": ExecutionParameter(str),
        "options": ExecutionParameter(str),
        "cache_dir": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar[dict] = {}
    OUTPUTS: ClassVar = {"examples": ChannelParameter(standard_artifacts.Examples)}


class Driver(StepDriver):
    def stamp(self, **parameters: Any) -> str:
        # TFX's own fingerprint would miss a file that moved to another class folder.
        return open_source(parameters["data"]).fingerprint()


class Executor(StepExecutor):
    def run(
        self, *, examples: Artifact, data: str, options: str, cache_dir: str = ""
    ) -> StepReport:
        summary = ingest(
            data,
            ImageOptions.model_validate_json(options),
            examples_dir=Path(examples.uri),
            scratch=self.scratch,
            new_pipeline=self.beam_pipeline,
        )
        summary.write(examples.uri)
        examples.split_names = artifact_utils.encode_split_names(list(SPLITS))
        images = count(sum(map(summary.size, SPLITS)), "image")
        return StepReport(
            summary=f"{images} in {len(summary.counts[TRAIN])} classes, at {summary.shape}",
            notes=[", ".join(f"{summary.size(split):,} {split}" for split in SPLITS)],
            warnings=[f"Skipped {image.name}: {image.reason}" for image in summary.skipped],
        )


class ExampleGen(BaseBeamComponent):
    """Reads labelled images into Examples with train, validation and test splits."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = BeamExecutorSpec(Executor)
    DRIVER_CLASS = Driver

    def __init__(
        self,
        data: str | Path,
        *,
        options: ImageOptions | None = None,
        cache_dir: Path | None = None,
    ) -> None:
        super().__init__(
            Spec(
                data=locate(str(data)),
                options=(options or ImageOptions()).model_dump_json(),
                cache_dir=cache_dir and str(cache_dir),
                examples=Channel(standard_artifacts.Examples),
            )
        )
