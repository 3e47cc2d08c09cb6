import uuid
from pathlib import Path
from typing import Any, ClassVar

from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.utils.import_utils import import_class_by_path

from pixelgate.components.artifacts.step import (
    StepDriver,
    StepExecutor,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.digests import digest
from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.distribute.cluster import in_cluster, is_chief
from pixelgate.components.learning.options import TrackingOptions, TrainOptions
from pixelgate.components.learning.tracking.mlflow_run import refuse_password
from pixelgate.components.model.choice import Choice
from pixelgate.components.model.info import saved_model_dir
from pixelgate.components.model.options import ExportOptions
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.trainer import STEP
from pixelgate.components.trainer.frozen_training import train_frozen
from pixelgate.components.trainer.job import Job, JobResult, TrainerSettings
from pixelgate.components.trainer.lineage import ancestor_stamp
from pixelgate.components.trainer.training import Training

LOCAL_WORKERS = "pixelgate.components.trainer.local_cluster.run_workers"


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "settings": ExecutionParameter(str),
        "worker_launcher": ExecutionParameter(str),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "transform_graph": ChannelParameter(standard_artifacts.TransformGraph),
        "hyperparameters": ChannelParameter(standard_artifacts.HyperParameters, optional=True),
    }
    OUTPUTS: ClassVar = output_parameters(STEP)


def _settings(given: str, hyperparameters: Artifact | None) -> TrainerSettings:
    settings = TrainerSettings.model_validate_json(given)
    if hyperparameters is None:
        return settings
    return settings.following(Choice.read(Path(hyperparameters.uri)))


class Driver(StepDriver):
    def stamp(self, **parameters: Any) -> str:
        if in_cluster():
            return uuid.uuid4().hex  # The other machines are waiting for this one.
        settings = _settings(parameters["settings"], parameters.get("hyperparameters"))
        return digest(settings.recipe, ancestor_stamp(settings, Path(parameters["examples"].uri)))


class Executor(StepExecutor):
    def run(
        self,
        *,
        examples: Artifact,
        transform_graph: Artifact,
        model: Artifact,
        model_run: Artifact,
        settings: str,
        worker_launcher: str,
        hyperparameters: Artifact | None = None,
    ) -> StepReport:
        job = Job(
            name=self._context.pipeline_info.id,
            settings=_settings(settings, hyperparameters),
            examples_dir=examples.uri,
            transform_dir=transform_graph.uri,
            model_dir=saved_model_dir(model.uri),
            run_dir=model_run.uri,
            scratch=self.scratch,
        )
        if job.settings.model.is_frozen:
            if is_chief():
                train_frozen(job)
        elif in_cluster() or job.settings.train.workers > 1:
            import_class_by_path(worker_launcher)(job)
        else:
            Training(job).run()
        if not is_chief():
            return StepReport(summary="done; the chief has the model")
        result = JobResult.model_validate_json(job.result_file.read_bytes())
        model_run.set_int_custom_property("resumed_from_step", result.resumed_from_step)
        model_run.set_string_custom_property("checkpoint_dir", str(result.checkpoint_dir or ""))
        model_run.set_string_custom_property("tensorboard_dir", str(result.tensorboard_dir or ""))
        return result.report


class Trainer(BaseComponent):
    """Trains a network and exports it with the serving signatures.

    `hyperparameters` are a Tuner's. A frozen network's embeddings are kept in `cache_dir`.
    Checkpoints outlive a killed step only in a `checkpoint_dir` of their own. `serving_dir` is
    where `train.start_from: served` looks, and `train.warm_start` needs `ledger_dir` too.
    `worker_launcher` is the import path of the function that is given the Job when several
    processes train.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = Driver

    def __init__(
        self,
        examples: BaseChannel,
        transform_graph: BaseChannel,
        *,
        hyperparameters: BaseChannel | None = None,
        model: ModelOptions | None = None,
        train: TrainOptions | None = None,
        tracking: TrackingOptions | None = None,
        export: ExportOptions | None = None,
        checkpoint_dir: Path | None = None,
        tensorboard_dir: Path | None = None,
        serving_dir: Path | None = None,
        cache_dir: Path | None = None,
        ledger_dir: Path | None = None,
        worker_launcher: str = LOCAL_WORKERS,
    ) -> None:
        settings = TrainerSettings(
            model=model or ModelOptions(),
            train=train or TrainOptions(),
            tracking=tracking or TrackingOptions(),
            export=export or ExportOptions(),
            checkpoint_dir=checkpoint_dir,
            tensorboard_dir=tensorboard_dir,
            serving_dir=serving_dir,
            cache_dir=cache_dir,
            ledger_dir=ledger_dir,
        )
        refuse_password(settings.tracking.mlflow_uri)
        super().__init__(
            Spec(
                examples=examples,
                transform_graph=transform_graph,
                hyperparameters=hyperparameters,
                settings=settings.model_dump_json(),
                worker_launcher=worker_launcher,
                **output_channels(STEP),
            )
        )
