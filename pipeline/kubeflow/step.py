"""What a task does in its pod: launches one TFX node of the run, unless the run has ended."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer
from pydantic import ValidationError

from pixelgate.components import STEPS
from pixelgate.components.common.buckets import refuse_url
from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import log
from pixelgate.components.example_gen.sources import locate
from pixelgate.components.networks.options import ModelOptions
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.dag import create_pipeline
from pixelgate.pipeline.kubeflow import mysql, unchanged
from pixelgate.pipeline.kubeflow.notes import Notes
from pixelgate.pipeline.kubeflow.pods import trains_in_workers
from pixelgate.pipeline.kubeflow.retries import retried
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings
from pixelgate.pipeline.kubeflow.volume import check_workdir, keep_downloads
from pixelgate.pipeline.runner.finish import finish_run, recording_failure
from pixelgate.pipeline.runner.local import prepare
from pixelgate.pipeline.runner.outside import after_run, alerting_failure, before_run
from pixelgate.pipeline.runner.result import RunResult
from pixelgate.pipeline.workdir.claims import claim, unfinished_runs
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep, Launcher

Loader = Callable[[str], object]
"""Imports a module that needs TensorFlow."""


@contextmanager
def pod(run_id: str, data: str, workdir: str, settings: str) -> Iterator["Run"]:
    """Shows progress and errors as `pixelgate run` does, and exits with its statuses."""
    # The frameworks' chatter would bury the step's own lines. Their crashes still show.
    logging.getLogger().setLevel(logging.ERROR)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    keep_downloads()
    try:
        with Session(verbose=True) as session:
            with alerting_failure(None):
                parsed = read_parameters(run_id, data, workdir, settings)
            with retried(parsed.config, run_id), open_run(run_id, parsed, session.load) as run:
                yield run
    except typer.Exit as stop:
        raise SystemExit(stop.exit_code) from None


def read_parameters(run_id: str, data: str, workdir: str, settings: str) -> Settings:
    if not run_id or "{{" in run_id:
        # TFX skips what has succeeded under a run id, so every later run would do nothing.
        raise PixelgateError("Kubeflow did not fill in the run's id. It must be 2.5 or newer.")
    try:
        parsed = Settings.model_validate_json(settings)
    except ValidationError as error:
        raise InputError(f"Build the image from the pixelgate that compiles: {error}") from None
    refuse_url("workdir", workdir)
    root = (MOUNT / workdir).resolve()
    check_workdir(root)
    return _changed(parsed, data=locate(data, MOUNT), workdir=root)


@contextmanager
def open_run(run_id: str, settings: Settings, load: Loader = import_module) -> Iterator["Run"]:
    """Holds the model's lock, so that the steps of overlapping runs take turns."""
    workdir = Workdir(settings.config.workdir, settings.config.name)
    workdir.create()
    with workdir.locked(), recording_failure(workdir, settings.config, run_id):
        settings = _changed(settings, model=_model_on_volume(settings, workdir))
        yield Run(run_id, settings, workdir, load)


class Run:
    def __init__(self, run_id: str, settings: Settings, workdir: Workdir, load: Loader) -> None:
        self._id, self._settings, self._workdir, self._load = run_id, settings, workdir, load
        self._config, self._notes = settings.config, Notes(workdir, run_id)
        in_a_pod = "KUBERNETES_SERVICE_HOST" in os.environ
        self._needs_a_job = in_a_pod and trains_in_workers(self._config)
        self._result = self._notes.read("result")

    @property
    def result(self) -> RunResult:
        return RunResult.model_validate_json(self._result)

    def launch(self, step: str) -> "FinishedStep | None":
        """None if the run has come to its result without this step."""
        if self._result:
            log.info("%s has nothing to do: the run's outcome is %s.", step, self.result.outcome)
            return None
        finished = self._begin(step) if step == STEPS[0].name else self._launcher.launch(step)
        if finished:
            claim(self._workdir, self._id, finished)
            if finished.report.ends_the_run or step == STEPS[-1].name:
                self._finish(last=step)
        return finished

    def _begin(self, step: str) -> "FinishedStep | None":
        before_run(prepare(self._config), self._config)
        self._notes.forget_old_runs()
        if self._needs_a_job:
            from pixelgate.pipeline.kubeflow.worker_job import check_cluster

            check_cluster(self._settings)
        inputs = unchanged.inputs_digest(self._settings, self._workdir)
        if result := unchanged.repeat(self._workdir, inputs, self._id):
            log.info("Nothing has changed since the last run. %s", result.reason)
            after_run(result, self._workdir, self._config)
            self._end(result, inputs)
            return None
        is_first_attempt = not self._notes.read("begun")  # A later one may reuse what it read.
        self._notes.write("begun", step)
        finished = self._launcher.launch(step)
        if is_first_attempt and inputs == unchanged.inputs_digest(self._settings, self._workdir):
            self._notes.write("inputs", inputs)
        return finished

    def _finish(self, last: str) -> None:
        names = self._launcher.steps[: self._launcher.steps.index(last) + 1]
        steps = {name: self._launcher.finished(name) for name in names}
        result = finish_run(steps, self._workdir, self._config, self._id)
        self._end(result, self._notes.read("inputs"))
        if self._metadata:
            from pixelgate.pipeline.kubeflow.mysql_retention import forget_old_runs

            name, keep = self._config.name, self._config.retention.runs
            forget_old_runs(self._metadata, name, keep, unfinished_runs(self._workdir))

    def _end(self, result: RunResult, inputs: str) -> None:
        self._result = result.model_dump_json()
        with suppress(OSError):  # These only save work, and a full disk must not hide the outcome.
            self._notes.write("result", self._result)
            unchanged.remember(self._workdir, inputs, result)

    @cached_property
    def _metadata(self) -> Any:
        return mysql.connect(self._config.kubeflow.mysql)

    @cached_property
    def _launcher(self) -> "Launcher":
        self._load("pixelgate.pipeline.runner.launch")
        from pixelgate.pipeline.runner.launch import Launcher

        hooks = {}
        if self._needs_a_job:
            from pixelgate.pipeline.kubeflow.several_workers import worker_launcher

            hooks["worker_launcher"] = worker_launcher(self._settings)
        return Launcher(create_pipeline(self._config, self._metadata, **hooks), self._id)


def _changed(settings: Settings, **keys: Any) -> Settings:
    return settings.model_copy(update={"config": settings.config.model_copy(update=keys)})


def _model_on_volume(settings: Settings, workdir: Workdir) -> ModelOptions:
    """Puts the user's model function on the volume, where a Job's workers find it too."""
    model, source, paths = settings.config.model, settings.model_source, {}
    if source is not None:
        file, _, function = str(model.function).rpartition(":")
        path = workdir.code / digest(source) / file
        with replacing(path) as copy:  # In each step, since retention may have deleted it.
            copy.write(source.encode())
        paths["function"] = f"{path}:{function}"
    # Where it was compiled, a folder that is only on the volume looked like a repository's name.
    if model.weights and (MOUNT / model.weights).is_dir():
        paths["weights"] = str(MOUNT / model.weights)
    return model.model_copy(update=paths)
