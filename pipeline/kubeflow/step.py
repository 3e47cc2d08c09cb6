"""What a task does in its pod: launches one TFX node of the run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from pydantic import ValidationError

from pixelgate.components.common.buckets import refuse_url
from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import log
from pixelgate.components.example_gen.sources import locate
from pixelgate.components.networks.options import ModelOptions
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.dag import create_pipeline
from pixelgate.pipeline.kubeflow import mysql
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings
from pixelgate.pipeline.runner.finish import finish_run, recording_failure
from pixelgate.pipeline.runner.local import prepare
from pixelgate.pipeline.runner.outside import before_run
from pixelgate.pipeline.runner.result import RunResult
from pixelgate.pipeline.workdir.claims import claim
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep


@contextmanager
def pod(run_id: str, data: str, workdir: str, settings: str) -> Iterator["Run"]:
    """Shows progress and errors as `pixelgate run` does, and exits with its statuses."""
    # The frameworks' chatter would bury the step's own lines. Their crashes still show.
    logging.getLogger().setLevel(logging.ERROR)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        with Session(verbose=True) as session:
            session.load("pixelgate.pipeline.runner.launch")
            with open_run(run_id, data, workdir, settings) as run:
                yield run
    except typer.Exit as stop:
        raise SystemExit(stop.exit_code) from None


@contextmanager
def open_run(run_id: str, data: str, workdir: str, settings: str) -> Iterator["Run"]:
    """Holds the model's lock, so that the steps of overlapping runs take turns."""
    if not run_id or "{{" in run_id:
        # TFX skips what has succeeded under a run id, so every later run would do nothing.
        raise PixelgateError("Kubeflow did not fill in the run's id. It must be 2.5 or newer.")
    try:
        parsed = Settings.model_validate_json(settings)
    except ValidationError as error:
        raise InputError(f"Build the image from the pixelgate that compiles: {error}") from None
    refuse_url("workdir", workdir)
    folders = Workdir(MOUNT / workdir, parsed.config.name)
    if MOUNT.is_mount() and not folders.root.is_relative_to(MOUNT):
        raise InputError(f"The workdir {workdir} would vanish with this pod. Put it in {MOUNT}.")
    folders.create()
    config = parsed.config.model_copy(update={"data": locate(data, MOUNT), "workdir": folders.root})
    with folders.locked(), recording_failure(folders, config, run_id):
        config = config.model_copy(update={"model": _model_on_volume(parsed, folders)})
        yield Run(run_id, parsed.model_copy(update={"config": config}), folders)


class Run:
    def __init__(self, run_id: str, settings: Settings, workdir: Workdir) -> None:
        from pixelgate.pipeline.runner.launch import Launcher

        self._id, self._settings, self._workdir = run_id, settings, workdir
        config, trainer_arguments = settings.config, {}
        if config.train.workers > 1 and "KUBERNETES_SERVICE_HOST" in os.environ:
            from pixelgate.pipeline.kubeflow import tfjob

            trainer_arguments["worker_launcher"] = tfjob.worker_launcher(settings)
        metadata = mysql.connect(config.kubeflow.mysql)
        self._launcher = Launcher(create_pipeline(config, metadata, **trainer_arguments), run_id)

    def launch(self, step: str) -> "FinishedStep":
        """Gives back the step that has ended the run instead, if one has."""
        earlier = self._finished(self._launcher.steps[: self._launcher.steps.index(step)])
        for finished in earlier.values():
            if finished.report.ends_the_run:
                log.info("%s has nothing to do: %s stopped the run.", step, finished.name)
                return finished
        if not earlier:
            before_run(prepare(self._settings.config), self._settings.config)
        finished = self._launcher.launch(step)
        claim(self._workdir, self._id, finished)
        return finished

    def finish(self) -> RunResult:
        steps = self._finished(self._launcher.steps)
        return finish_run(steps, self._workdir, self._settings.config, self._id)

    def _finished(self, names: list[str]) -> dict[str, "FinishedStep"]:
        """These steps, as far as the one that ended the run."""
        steps = {}
        for name in names:
            steps[name] = self._launcher.finished(name)
            if steps[name].report.ends_the_run:
                break
        return steps


def _model_on_volume(settings: Settings, workdir: Workdir) -> ModelOptions:
    """Puts the user's model function on the volume, where a TFJob's workers find it too."""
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
