"""One worker's part in a training job: it fits the network, and the chief exports it."""

from dataclasses import dataclass
from pathlib import Path

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import StepReport, log
from pixelgate.components.learning.checkpoints import Checkpoint, CheckpointFolder, Position
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.fitting import Fitted, fit
from pixelgate.components.learning.known_images import study_trained
from pixelgate.components.learning.options import SERVED
from pixelgate.components.learning.plan import in_epochs
from pixelgate.components.learning.start import load_ancestor
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.tracking.tracker import Tracker, run_name
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.identity import NO_ANCESTOR, model_id, training_key
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.signatures import export_model
from pixelgate.components.trainer.job import Job, JobResult
from pixelgate.components.trainer.lineage import served_ancestor


@dataclass(frozen=True)
class Start:
    """What a training begins with, unless it has checkpoints of its own."""

    ancestor_id: str = NO_ANCESTOR
    """A file that `train.start_from` names has no id: it counts among the user's files."""
    ancestor: Checkpoint | None = None
    finished: Checkpoint | None = None
    """The served model, if this very training made it."""


class Training:
    def __init__(self, job: Job) -> None:
        self.job, self.settings = job, job.settings
        model, train = job.settings.model, job.settings.train
        self.devices = Devices(train)
        self.task = Task(job.examples_dir, job.transform_dir, model, train, self.devices.replicas)
        self._user_files = user_files_digest(model, train)
        self.key = self._key_from(NO_ANCESTOR)
        """Of the data and the settings alone. Only the chief knows of an ancestor."""

    def run(self) -> None:
        """Trains. The chief then writes the model and the job's result."""
        job, settings, task, devices = self.job, self.settings, self.task, self.devices
        if devices.from_chief(self.key.encode()) != self.key.encode():
            raise InputError("This worker's data or options differ from the chief's.")
        training, validation = task.load_images(job.scratch)
        if not devices.is_chief:
            fit(task, devices, training, validation, tracker=Tracker.disabled(settings.tracking))
            return

        start = self._choose_start()
        key = self._key_from(start.ancestor_id)
        checkpoints = self._checkpoints(key)
        if start.finished:
            checkpoints.save(start.finished)
        name = run_name(settings.tracking, task.network.name, key)
        tensorboard_dir = (settings.tensorboard_dir or job.run_dir) / name
        fitted = fit(
            task,
            devices,
            training,
            validation,
            ancestor=start.ancestor,
            checkpoints=checkpoints,
            tracker=Tracker(settings.tracking, tensorboard_dir, job.name),
        )
        self._export(fitted, start.ancestor_id, training, validation)
        result = JobResult(
            report=self._report(fitted),
            resumed_from_step=fitted.resumed_from_step,
            checkpoint_dir=checkpoints.path,
            tensorboard_dir=tensorboard_dir,
        )
        result.write(job)

    def _key_from(self, ancestor_id: str) -> str:
        task = self.task
        return training_key(task.data.fingerprint, task.settings, self._user_files, ancestor_id)

    def _checkpoints(self, key: str) -> CheckpointFolder:
        parent = self.settings.checkpoint_dir or self.job.run_dir / "checkpoints"
        return CheckpointFolder(parent / key, self.settings.train.keep_checkpoints)

    def _choose_start(self) -> Start:
        train = self.settings.train
        served = served_ancestor(self.settings.serving_dir, train)
        if served and served.info.training_key == self._key_from(served.info.ancestor):
            log.info("The served model has this data and these settings, so it is the result.")
            finished = load_ancestor(served.path)
            finished.position = Position(step=self.task.plan.steps, history=served.info.history)
            return Start(served.info.ancestor, finished=finished)
        if served:
            log.info("Starting from %s.", served.path)
            return Start(served.info.model_id, load_ancestor(served.path))
        if train.start_from == SERVED:
            log.info("Nothing is served yet, so training starts afresh.")
        elif train.start_from:
            log.info("Starting from %s.", train.start_from)
            return Start(ancestor=load_ancestor(Path(train.start_from)))
        return Start()

    def _export(
        self, fitted: Fitted, ancestor_id: str, training: Images, validation: Images
    ) -> None:
        task, key = self.task, self._key_from(ancestor_id)
        # A fresh copy is in float32 and on no particular device, however it was trained.
        network = task.build()
        network.set_weights(fitted.weights)
        info = ModelInfo(
            model_id=model_id(key, self.settings.export),
            training_key=key,
            ancestor=ancestor_id,
            classes=task.classes,
            shape=task.data.shape,
            data_fingerprint=task.data.fingerprint,
            settings=task.settings,
            recipe=self.settings.recipe,
            choice=self.settings.choice,
            parameters=fitted.parameters,
            temperature=fitted.scores.temperature if fitted.scores else 1.0,
            history=fitted.history,
        )
        export_model(
            self.job.model_dir,
            network=network,
            preprocess=task.preprocess,
            info=info,
            known=study_trained(network, task.preprocess, info.temperature, training, validation),
            trained_on=fitted.trained_on,
            options=self.settings.export,
        )

    def _report(self, fitted: Fitted) -> StepReport:
        summary = f"{self.task.network.name}, {in_epochs(fitted.history[-1].epoch)}"
        if fitted.scores:
            summary += f", {fitted.scores.accuracy:.2%} on validation"
        return StepReport(summary=summary)
