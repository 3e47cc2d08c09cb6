from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import apache_beam as beam
from tfx.dsl.components.base.base_beam_component import BaseBeamComponent
from tfx.dsl.components.base.executor_spec import BeamExecutorSpec
from tfx.types import Artifact, ComponentSpec, artifact_utils
from tfx.types.component_spec import ExecutionParameter

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.step import (
    StepDriver,
    StepExecutor,
    optional_path,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.splits import SPLITS, TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen import STEP, mirror
from pixelgate.components.example_gen.chunks import Chunk
from pixelgate.components.example_gen.fingerprint import disown_if_changed, source_stamp
from pixelgate.components.example_gen.ingest import ingest
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.rebuilt_ledgers import rebuild_ledgers
from pixelgate.components.example_gen.sources import locate, open_source
from pixelgate.components.example_gen.sources.layout import root_of_names
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.components.registry.ledger import Ledger


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "data": ExecutionParameter(str),
        "options": ExecutionParameter(str),
        "cache_dir": ExecutionParameter(str, optional=True),
        "serving_dir": ExecutionParameter(str, optional=True),
        "ledger_dir": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar[dict] = {}
    OUTPUTS: ClassVar = output_parameters(STEP)


class Driver(StepDriver):
    def stamp(self, **parameters: Any) -> str:
        # TFX's own fingerprint would miss a file that moved to another class folder.
        options = ImageOptions.model_validate_json(parameters["options"])
        cache_dir = optional_path(parameters.get("cache_dir"))
        return source_stamp(parameters["data"], options, cache_dir)


class Executor(StepExecutor):
    def run(
        self,
        *,
        examples: Artifact,
        data: str,
        options: str,
        cache_dir: str = "",
        serving_dir: str = "",
        ledger_dir: str = "",
    ) -> StepReport:
        settings = ImageOptions.model_validate_json(options)
        source = open_source(mirror.on_disk(data, cache_dir), settings)
        if serving_dir and ledger_dir:
            outputs_dir = Path(examples.uri).parent
            rebuild_ledgers(Path(serving_dir), Path(ledger_dir), outputs_dir, self.scratch)
        found = ingest(
            source,
            settings,
            data=data,
            examples_dir=Path(examples.uri),
            scratch=self.scratch,
            cache_dir=optional_path(cache_dir),
            for_each=self._on_beam,
            ledger=Ledger.of_served(optional_path(ledger_dir), optional_path(serving_dir)),
            root=root_of_names(data, Path(mirror.on_disk(data, cache_dir))),
            # The machines of a cluster must split alike, and their embeddings can differ a little.
            store_dir=None if in_cluster() else optional_path(cache_dir),
        )
        if cache_dir:
            disown_if_changed(source.files(), Path(cache_dir))
        examples.split_names = artifact_utils.encode_split_names(list(SPLITS))
        return _report(found.summary, found.reused)

    def _on_beam(self, work: Callable[[Chunk], None], chunks: Sequence[Chunk]) -> None:
        with self.beam_pipeline() as pipeline:
            _ = pipeline | beam.Create(chunks) | "EachChunk" >> beam.Map(_apply, work)


def _apply(chunk: Chunk, work: Any) -> None:
    """Beam cannot check the annotations of a partial function, so it is shown these."""
    work(chunk)


def _report(summary: DataSummary, reused: int) -> StepReport:
    images = count(sum(map(summary.size, SPLITS)), "image")
    sizes = ", ".join(f"{summary.size(split):,} {split}" for split in SPLITS)
    notes = [f"From {summary.layout}: {sizes}"]
    if summary.changes:  # A cached step says this again, so it names no run.
        notes.append(f"Latest change to the data: {' '.join(summary.changes)}")
    if reused:
        notes.append(f"{count(reused, 'image')} needed no decoding.")
    skipped = [f"Skipped {image.name}: {image.reason}" for image in summary.skipped]
    return StepReport(
        summary=f"{images} in {len(summary.counts[TRAIN])} classes, at {summary.read_at}",
        notes=notes,
        warnings=summary.findings + skipped,
    )


class ExampleGen(BaseBeamComponent):
    """Reads labelled images into Examples with train, validation and test splits.

    With `cache_dir`, it decodes only the files that are new, reports what has changed, and
    keeps crops and bursts together.
    With `serving_dir` and `ledger_dir`, each image stays in the split that it had when the served
    version was published.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = BeamExecutorSpec(Executor)
    DRIVER_CLASS = Driver

    def __init__(
        self,
        data: str | Path,
        *,
        options: ImageOptions | None = None,
        cache_dir: Path | None = None,
        serving_dir: Path | None = None,
        ledger_dir: Path | None = None,
    ) -> None:
        super().__init__(
            Spec(
                data=locate(str(data)),
                options=(options or ImageOptions()).model_dump_json(),
                cache_dir=cache_dir and str(cache_dir),
                serving_dir=serving_dir and str(serving_dir),
                ledger_dir=ledger_dir and str(ledger_dir),
                **output_channels(STEP),
            )
        )
