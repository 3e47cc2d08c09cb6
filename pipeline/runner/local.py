"""Runs the pipeline on this machine."""

import tempfile
import uuid
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING

from pixelgate.components.common.buckets import is_uri
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources import locate, open_source
from pixelgate.components.learning.tracking.mlflow_run import refuse_password
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.trainer import STEP as TRAINER
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.dag import create_pipeline, required_data
from pixelgate.pipeline.runner.finish import finish_run, recording_failure
from pixelgate.pipeline.runner.outside import alerting_failure, before_run
from pixelgate.pipeline.runner.result import RunResult
from pixelgate.pipeline.workdir.claims import mark_used
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import Launcher


def run(config: Config) -> RunResult:
    """Trains, evaluates and, if the model holds up, publishes. Raises PixelgateError."""
    with alerting_failure(config):
        return _run(config)


def _run(config: Config) -> RunResult:
    workdir = prepare(config)
    run_id, steps = _new_run_id(), {}
    with workdir.locked(), recording_failure(workdir, config, run_id):
        before_run(workdir, config)
        launcher = _launcher(config, run_id)
        for name in launcher.steps:
            steps[name] = launcher.launch(name)
            mark_used(steps[name])
            if steps[name].report.ends_the_run:
                break
        return finish_run(steps, workdir, config, run_id)


def assist(config: Config) -> None:
    """Takes the part of a TF_CONFIG worker that is not the chief: it trains, and keeps nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        config = config.model_copy(update={"workdir": Path(scratch)})
        prepare(config)
        launcher = _launcher(config, _new_run_id())
        for name in launcher.steps[: launcher.steps.index(TRAINER.name) + 1]:
            launcher.launch(name)


def prepare(config: Config) -> Workdir:
    """Makes the workdir, after the checks that need no TensorFlow."""
    data = locate(required_data(config))
    if not is_uri(data):  # ExampleGen fetches that.
        open_source(data)
    user_files_digest(config.model, config.train)
    refuse_password(config.tracking.mlflow_uri)
    workdir = Workdir(config.workdir, config.name)
    if workdir.root == Path(data).resolve():
        raise InputError(f"{data} cannot be both the data and the workdir.")
    workdir.create()
    return workdir


def _new_run_id() -> str:
    return f"{datetime.now(timezone.utc):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"


def _launcher(config: Config, run_id: str) -> "Launcher":
    from pixelgate.components.learning.distribute.devices import configure_tensorflow
    from pixelgate.pipeline.runner.launch import Launcher

    configure_tensorflow(config.train)
    return Launcher(create_pipeline(config), run_id)
