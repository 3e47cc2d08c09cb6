"""One worker's part in a training job: it fits the network, and the chief exports it."""

import numpy as np

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.checkpoints import CheckpointFolder
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.fitting import Fitted, fit
from pixelgate.components.learning.known_images import study_trained
from pixelgate.components.learning.plan import in_epochs
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.tracking.tracker import Tracker
from pixelgate.components.trainer.exporting import export_fitted, tracker_of
from pixelgate.components.trainer.job import Job, JobResult
from pixelgate.components.trainer.starting import Start, choose_start


class Training:
    def __init__(self, job: Job) -> None:
        self.job, self.settings = job, job.settings
        model, train = job.settings.model, job.settings.train
        self.devices = Devices(train)
        self.task = Task(job.examples_dir, job.transform_dir, model, train, self.devices.replicas)
        self.key = self.task.key()
        """Of the data and the settings alone. Only the chief knows of an ancestor."""

    def run(self) -> None:
        """Trains. The chief then writes the model and the job's result."""
        job, settings, task, devices = self.job, self.settings, self.task, self.devices
        if devices.from_chief(self.key.encode()) != self.key.encode():
            raise InputError("This worker's data or options differ from the chief's.")
        training, validation = task.load_images(job.scratch)
        start = choose_start(task, settings) if devices.is_chief else Start(task)
        task = self.task = self._as_the_chief_has_it(start.task)
        if not devices.is_chief:
            fit(task, devices, training, validation, tracker=Tracker.disabled(settings.tracking))
            return

        checkpoints = self._checkpoints(start.key)
        if start.finished:
            checkpoints.save(start.finished)
        tracker = tracker_of(job, start)
        fitted = fit(
            task,
            devices,
            training,
            validation,
            ancestor=start.ancestor,
            checkpoints=checkpoints,
            tracker=tracker,
        )
        self._export(fitted, start, training, validation)
        result = JobResult(
            report=self._report(fitted),
            resumed_from_step=fitted.resumed_from_step,
            checkpoint_dir=checkpoints.path,
            tensorboard_dir=tracker.folder,
        )
        result.write(job)

    def _checkpoints(self, key: str) -> CheckpointFolder:
        parent = self.settings.checkpoint_dir or self.job.run_dir / "checkpoints"
        return CheckpointFolder(parent / key, self.settings.train.keep_checkpoints)

    def _as_the_chief_has_it(self, task: Task) -> Task:
        """Only the chief sees the served model, and so whether the task continues it."""
        continues = self.devices.from_chief(b"" if task.new_ids is None else b"yes")
        if not continues:
            return self.task
        new_ids = self.devices.from_chief(b"" if task.new_ids is None else task.new_ids.tobytes())
        return self.task.continued(np.frombuffer(new_ids, np.int64))

    def _export(self, fitted: Fitted, start: Start, training: Images, validation: Images) -> None:
        # A fresh copy is in float32 and on no particular device, however it was trained.
        network = self.task.build()
        network.set_weights(fitted.weights)
        temperature = fitted.scores.temperature if fitted.scores else 1.0
        export_fitted(
            self.job,
            start,
            network,
            known=study_trained(network, self.task.preprocess, temperature, training, validation),
            trained_on=fitted.trained_on,
            parameters=fitted.parameters,
            temperature=temperature,
            history=fitted.history,
        )

    def _report(self, fitted: Fitted) -> StepReport:
        length = in_epochs(fitted.history[-1].epoch)
        if self.task.new_ids is not None:
            length = f"continued for {length}"
        summary = f"{self.task.network.name}, {length}"
        if fitted.scores:
            summary += f", {fitted.scores.accuracy:.2%} on validation"
        return StepReport(summary=summary)
