from typing import ClassVar

from tfx.dsl.components.base.base_beam_component import BaseBeamComponent
from tfx.dsl.components.base.executor_spec import BeamExecutorSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.step import (
    StepDriver,
    StepExecutor,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.transform import STEP
from pixelgate.components.transform.analysis import analyze


class Spec(ComponentSpec):
    PARAMETERS: ClassVar[dict] = {}
    INPUTS: ClassVar = {"examples": ChannelParameter(standard_artifacts.Examples)}
    OUTPUTS: ClassVar = output_parameters(STEP)


class Executor(StepExecutor):
    def run(self, *, examples: Artifact, transform_graph: Artifact) -> StepReport:
        with self.beam_pipeline() as pipeline:
            analyze(pipeline, examples.uri, transform_graph.uri, self.scratch)
        images = count(DataSummary.read(examples.uri).size(TRAIN), "image")
        return StepReport(summary=f"channel statistics and labels of {images}")


class Transform(BaseBeamComponent):
    """Learns the graph that scales pixels for the network, and the label vocabulary."""

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = BeamExecutorSpec(Executor)
    DRIVER_CLASS = StepDriver

    def __init__(self, examples: BaseChannel) -> None:
        super().__init__(Spec(examples=examples, **output_channels(STEP)))
