"""The TFX plumbing that all of our components have in common."""

import shutil
import uuid
from importlib.metadata import version
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from tfx.dsl.components.base import base_driver as legacy_driver
from tfx.dsl.components.base.base_executor import BaseExecutor
from tfx.orchestration.portable import base_driver
from tfx.orchestration.portable.data_types import ExecutionInfo
from tfx.proto.orchestration.driver_output_pb2 import DriverOutput
from tfx.types import Artifact, Channel, standard_artifacts
from tfx.types.artifact_utils import get_single_instance
from tfx.types.component_spec import ChannelParameter

from pixelgate.components.artifacts.declaration import Step
from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.stored_formats import FORMAT

Artifacts = dict[str, list[Artifact]]

_STAMP = "cache_stamp"
_REPORT = "step_report"


def output_parameters(step: Step) -> dict[str, ChannelParameter]:
    """The OUTPUTS of the step's ComponentSpec."""
    types = {key: getattr(standard_artifacts, name) for key, name in step.outputs.items()}
    return {key: ChannelParameter(kind) for key, kind in types.items()}


def output_channels(step: Step) -> dict[str, Channel]:
    return {key: Channel(parameter.type) for key, parameter in output_parameters(step).items()}


class StepDriver(legacy_driver.BaseDriver, base_driver.BaseDriver):
    """Adds to TFX's cache key what TFX cannot see: our version, and the step's own stamp."""

    def stamp(self, **parameters: Any) -> str:
        """Text that changes whenever something that the step reads outside its inputs does.

        It is given the step's input artifacts and its parameters.
        """
        return ""

    def run(self, execution_info: ExecutionInfo) -> DriverOutput:
        output = DriverOutput()
        stamp = self.stamp(**_single(execution_info.input_dict), **execution_info.exec_properties)
        output.exec_properties[_STAMP].string_value = f"{version('pixelgate')} {FORMAT} {stamp}"
        return output


class UncachedDriver(StepDriver):
    """For steps that must look at what is served, on every run."""

    def stamp(self, **parameters: Any) -> str:
        return uuid.uuid4().hex


class StepExecutor(BaseExecutor):
    """Calls `run` with the step's artifacts and parameters as keyword arguments."""

    def run(self, *args: Any, **kwargs: Any) -> StepReport:
        raise NotImplementedError

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: Any) -> None:  # noqa: N802
        inputs = _single(input_dict)
        outputs = {key: get_single_instance(found) for key, found in output_dict.items()}
        for artifact in outputs.values():
            # TFX leaves a killed attempt's partial output in place.
            shutil.rmtree(artifact.uri, ignore_errors=True)
            Path(artifact.uri).mkdir(parents=True)
        parameters = {key: value for key, value in exec_properties.items() if key != _STAMP}
        report = self.run(**inputs, **outputs, **parameters)
        for artifact in outputs.values():
            artifact.set_string_custom_property(_REPORT, report.model_dump_json())

    @property
    def scratch(self) -> Path:
        """A folder on the pipeline's own volume, removed when the step ends."""
        folder = Path(self._get_tmp_dir())
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def beam_pipeline(self) -> beam.Pipeline:
        # Left to choose, Beam tries to download Prism. A runner that the user names comes later
        # in the list, and wins.
        flags = ["--runner=FnApiRunner", *(self._context.beam_pipeline_args or [])]
        return beam.Pipeline(options=PipelineOptions(flags))


def optional_path(parameter: str | None) -> Path | None:
    return Path(parameter) if parameter else None


def _single(inputs: Artifacts) -> dict[str, Artifact]:
    return {key: get_single_instance(found) for key, found in inputs.items() if found}


def step_report(output: Artifact) -> StepReport:
    return StepReport.model_validate_json(output.get_string_custom_property(_REPORT))
