"""Runs a pipeline's nodes one at a time on TFX's local runner, and checks what became of each."""

import time
from dataclasses import dataclass

from ml_metadata.proto.metadata_store_pb2 import Execution
from tfx.dsl.compiler.compiler import Compiler
from tfx.dsl.compiler.constants import PIPELINE_RUN_ID_PARAMETER_NAME
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.orchestration.metadata import Metadata
from tfx.orchestration.pipeline import Pipeline
from tfx.orchestration.portable.mlmd import execution_lib
from tfx.orchestration.portable.runtime_parameter_utils import substitute_runtime_parameter
from tfx.types import Artifact

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import StepReport, log
from pixelgate.components.common.step import step_report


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
        self._pipeline, self._run_id = pipeline, run_id
        self._compiled = Compiler().compile(pipeline)
        # With the id filled in, the runner has no place for the new one that it makes up.
        substitute_runtime_parameter(self._compiled, {PIPELINE_RUN_ID_PARAMETER_NAME: run_id})
        self.steps = [node.pipeline_node.node_info.id for node in self._compiled.nodes]

    def launch(self, step: str) -> FinishedStep:
        log.debug("%s is starting.", step, extra={"started": step})
        started = time.monotonic()
        for name, node in zip(self.steps, self._compiled.nodes, strict=True):
            options = node.pipeline_node.execution_options
            if name == step:
                options.ClearField("skip")
            else:
                options.skip.SetInParent()
        LocalDagRunner().run_with_ir(self._compiled)
        finished = self.finished(step, time.monotonic() - started)
        log.info("%s: %s", step, finished.report.summary, extra={"finished": finished})
        return finished

    def finished(self, step: str, seconds: float = 0) -> FinishedStep:
        """Asks ML Metadata, since TFX also returns normally when it could not run a node."""
        with Metadata(self._pipeline.metadata_connection_config) as metadata:
            node = self._compiled.nodes[self.steps.index(step)].pipeline_node
            contexts = [
                metadata.store.get_context_by_type_and_name(
                    context.type.name, context.name.field_value.string_value
                )
                for context in node.contexts.contexts
            ]
            executions = []
            if all(contexts):
                executions = execution_lib.get_executions_associated_with_all_contexts(
                    metadata, contexts
                )
            if not executions or not execution_lib.is_execution_successful(executions[0]):
                raise PixelgateError(f"{step} did not run: the steps before it have not succeeded.")
            outputs = execution_lib.get_output_artifacts(metadata, executions[0].id)
        cached = executions[0].last_known_state == Execution.CACHED
        return FinishedStep(
            step, cached, seconds, {key: found[0] for key, found in outputs.items()}
        )
