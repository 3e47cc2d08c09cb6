"""Runs a pipeline's nodes one at a time on TFX's launcher, and checks what became of each."""

import time
from dataclasses import dataclass, replace

from ml_metadata.proto.metadata_store_pb2 import Execution
from tfx.dsl.compiler.compiler import Compiler
from tfx.dsl.compiler.constants import PIPELINE_RUN_ID_PARAMETER_NAME
from tfx.orchestration.local import runner_utils
from tfx.orchestration.metadata import Metadata
from tfx.orchestration.pipeline import Pipeline
from tfx.orchestration.portable.launcher import Launcher as NodeLauncher
from tfx.orchestration.portable.mlmd import execution_lib
from tfx.orchestration.portable.runtime_parameter_utils import substitute_runtime_parameter
from tfx.types import Artifact

from pixelgate.components.artifacts.step import step_report
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import StepReport, log


@dataclass(frozen=True)
class FinishedStep:
    name: str
    cached: bool
    seconds: float
    outputs: dict[str, Artifact]

    @property
    def report(self) -> StepReport:
        return step_report(next(iter(self.outputs.values())))


class Launcher:
    def __init__(self, pipeline: Pipeline, run_id: str) -> None:
        self._connection = pipeline.metadata_connection_config
        self._compiled = Compiler().compile(pipeline)
        substitute_runtime_parameter(self._compiled, {PIPELINE_RUN_ID_PARAMETER_NAME: run_id})
        nodes = [node.pipeline_node for node in self._compiled.nodes]
        self._nodes = {node.node_info.id: node for node in nodes}
        self.steps = list(self._nodes)

    def launch(self, step: str) -> FinishedStep:
        log.debug("%s is starting.", step, extra={"started": step})
        started = time.monotonic()
        # Not through LocalDagRunner, which makes up a run id and logs the database's password.
        deployment = runner_utils.extract_local_deployment_config(self._compiled)
        NodeLauncher(
            pipeline_node=self._nodes[step],
            mlmd_connection=Metadata(self._connection),
            pipeline_info=self._compiled.pipeline_info,
            pipeline_runtime_spec=self._compiled.runtime_spec,
            executor_spec=runner_utils.extract_executor_spec(deployment, step),
            custom_driver_spec=runner_utils.extract_custom_driver_spec(deployment, step),
        ).launch()
        finished = replace(self.finished(step), seconds=time.monotonic() - started)
        log.info("%s: %s", step, finished.report.summary, extra={"finished": finished})
        return finished

    def finished(self, step: str) -> FinishedStep:
        """Asks ML Metadata, since TFX also returns normally when it could not run a node."""
        with Metadata(self._connection) as metadata:
            contexts = [
                metadata.store.get_context_by_type_and_name(
                    context.type.name, context.name.field_value.string_value
                )
                for context in self._nodes[step].contexts.contexts
            ]
            executions = []
            if all(contexts):
                executions = execution_lib.get_executions_associated_with_all_contexts(
                    metadata, contexts
                )
            if not executions or not execution_lib.is_execution_successful(executions[0]):
                raise PixelgateError(f"{step} did not run: the steps before it have not succeeded.")
            outputs = execution_lib.get_output_artifacts(metadata, executions[0].id)
        execution = executions[0]
        cached = execution.last_known_state == Execution.CACHED
        seconds = (execution.last_update_time_since_epoch - execution.create_time_since_epoch) / 1e3
        return FinishedStep(
            step, cached, seconds, {key: found[0] for key, found in outputs.items()}
        )
