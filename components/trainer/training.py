"""One worker's part in a training job: it fits the network, and the chief exports it."""

from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import StepReport
from pixelgate.components.learning.checkpoints import CheckpointFolder
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.fitting import Fitted, fit
from pixelgate.components.learning.origin import trace_origin
from pixelgate.components.learning.plan import in_epochs
from pixelgate.components.learning.start import load_ancestor
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.tracking.tracker import Tracker
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.signatures import export_model
from pixelgate.components.trainer.job import Job, JobResult

_LAST_CHANGE_OF_MEANING = "0.1.0"
"""The last release that changed what a network's weights mean, or what the export makes of them.
Any other upgrade resumes checkpoints, and trains nothing again."""


class Training:
    def __init__(self, job: Job) -> None:
        self.job, self.settings = job, job.settings
        model, train = job.settings.model, job.settings.train
        self.devices = Devices(train)
        self.task = Task(job.examples_dir, job.transform_dir, model, train, self.devices.replicas)
        data, settings = self.task.data, self.task.settings
        files = user_files_digest(model, train)
        self.key = digest(_LAST_CHANGE_OF_MEANING, data.fingerprint, settings, files)
        self.origin = trace_origin(data, model, train, settings, files, self.devices.replicas)

    def run(self) -> None:
        """Trains. The chief then writes the model and the job's result."""
        job, settings, task, devices = self.job, self.settings, self.task, self.devices
        if devices.from_chief(self.key.encode()) != self.key.encode():
            raise InputError("This worker's data or options differ from the chief's.")
        training, validation = task.load_images(job.scratch)
        if not devices.is_chief:
            fit(task, devices, training, validation, tracker=Tracker.disabled(settings.tracking))
            return

        checkpoint_dir = (settings.checkpoint_dir or job.run_dir / "checkpoints") / self.key
        run_name = f"{settings.tracking.run_name or task.network.name}-{self.key[:8]}"
        tensorboard_dir = (settings.tensorboard_dir or job.run_dir) / run_name
        fitted = fit(
            task,
            devices,
            training,
            validation,
            ancestor=load_ancestor(settings.train.start_from, settings.serving_dir),
            checkpoints=CheckpointFolder(checkpoint_dir, settings.train.keep_checkpoints),
            tracker=Tracker(settings.tracking, tensorboard_dir, job.name),
        )
        self._export(fitted)
        result = JobResult(
            report=self._report(fitted),
            resumed_from_step=fitted.resumed_from_step,
            checkpoint_dir=checkpoint_dir,
            tensorboard_dir=tensorboard_dir,
        )
        job.result_file.write_bytes(result.model_dump_json().encode())

    def _export(self, fitted: Fitted) -> None:
        task = self.task
        # A fresh copy is in float32 and on no particular device, however it was trained.
        network = task.build()
        network.set_weights(fitted.weights)
        info = ModelInfo(
            model_id=digest(self.key, self.settings.export.model_dump()),
            classes=task.classes,
            shape=task.data.shape,
            data_fingerprint=task.data.fingerprint,
            settings=task.settings,
            origin=self.origin,
            parameters=fitted.parameters,
            temperature=fitted.scores.temperature if fitted.scores else 1.0,
            history=fitted.history,
        )
        export_model(
            self.job.model_dir,
            network=network,
            preprocess=task.preprocess,
            info=info,
            trained_on=fitted.trained_on,
            options=self.settings.export,
        )

    def _report(self, fitted: Fitted) -> StepReport:
        summary = f"{self.task.network.name}, {in_epochs(fitted.history[-1].epoch)}"
        if fitted.scores:
            summary += f", {fitted.scores.accuracy:.2%} on validation"
        return StepReport(summary=summary)
