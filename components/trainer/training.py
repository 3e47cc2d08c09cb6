"""One worker's part in a training job, from the Examples to the exported model."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.preprocessing import Preprocessing
from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import StepReport, log
from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.common.wording import count
from pixelgate.components.learning.calibration import fit_temperature
from pixelgate.components.learning.checkpoints import Checkpoint, CheckpointFolder
from pixelgate.components.learning.description import describe
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.loop import Loop
from pixelgate.components.learning.origin import trace_origin
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.learning.start import fits, inherit, load_ancestor
from pixelgate.components.learning.tracking.tracker import Tracker
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.signatures import export_model
from pixelgate.components.networks.catalog import suitable_networks
from pixelgate.components.networks.network import Network
from pixelgate.components.trainer.job import Job, JobResult

_LAST_CHANGE_OF_MEANING = "0.1.0"
"""The last release that changed what a network's weights mean, or what the export makes of them.
Any other upgrade resumes checkpoints, and trains nothing again."""


class Training:
    def __init__(self, job: Job) -> None:
        self.job, self.settings = job, job.settings
        model, train = job.settings.model, job.settings.train
        self.data = DataSummary.read(job.examples_dir)
        self.devices = Devices(train)
        self.network = self._choose_network()
        self.precision = train.precision or self.devices.fastest_precision(
            self.network.defaults.suits_bfloat16
        )
        self.plan = make_plan(
            train, self.network.defaults, self.data.size(TRAIN), self.devices.replicas
        )
        scaling = model.scaling or self.network.scaling
        self.preprocess = Preprocessing(job.transform_dir, scaling)
        self.classes = self.preprocess.classes
        self.build = partial(self.network.create, self.data.shape, len(self.classes), model)

        self.resolved = describe(self.network, scaling, model, train, self.plan)
        files, replicas = user_files_digest(model, train), self.devices.replicas
        self.key = digest(_LAST_CHANGE_OF_MEANING, self.data.fingerprint, self.resolved, files)
        self.origin = trace_origin(self.data, model, train, self.resolved, files, replicas)
        checkpoint_dir = job.settings.checkpoint_dir or job.run_dir / "checkpoints"
        self.checkpoints = CheckpointFolder(checkpoint_dir / self.key, train.keep_checkpoints)

    def run(self) -> None:
        """Trains. The chief then writes the model and the job's result."""
        plan, devices = self.plan, self.devices
        learner = Learner(self.build, self.preprocess, plan, devices, self.precision)
        parameters = sum(int(np.prod(weight.shape)) for weight in learner.network.trainable_weights)
        arithmetic = "" if self.precision == "float32" else f" in {self.precision}"
        log.info(
            f"{self.network.name} ({parameters:,} parameters) on {devices}{arithmetic}: "
            f"{_epochs(plan.epochs)}, {count(plan.steps, 'step')} of {plan.batch_size}, "
            f"{plan.optimizer} at {plan.learning_rate:.3g}"
        )
        training, validation = self.load_images()
        checkpoint = self._agreed_start(learner, training)
        resumed_from_step = checkpoint.position.step

        run_name = f"{self.settings.tracking.run_name or self.network.name}-{self.key[:8]}"
        curves_dir = (self.settings.tensorboard_dir or self.job.run_dir) / run_name
        with Tracker(
            self.settings.tracking, curves_dir, self.job.name, devices.is_chief
        ) as tracker:
            tracker.start(learner, self.resolved, parameters, checkpoint.position)
            Loop(
                plan=plan,
                options=self.settings.train,
                devices=devices,
                learner=learner,
                training=training,
                validation=validation,
                tracker=tracker,
                save=self.checkpoints.save if devices.is_chief else lambda _: None,
                checkpoint=checkpoint,
            ).run()
        logits = learner.logits(validation)
        if not devices.is_chief:
            return

        self._export(learner, checkpoint, parameters, fit_temperature(logits, validation.labels))
        summary = f"{self.network.name}, {_epochs(checkpoint.position.history[-1].epoch)}"
        if len(validation):
            summary += f", {np.mean(logits.argmax(1) == validation.labels):.2%} on validation"
        result = JobResult(
            report=StepReport(summary=summary),
            resumed_from_step=resumed_from_step,
            checkpoint_dir=self.checkpoints.path,
            tensorboard_dir=tracker.folder,
        )
        self.job.result_file.write_bytes(result.model_dump_json().encode())

    def load_images(self) -> tuple[Images, Images]:
        size = (self.data.size(TRAIN) + self.data.size(VALIDATION)) * self.data.shape.size
        spill_dir: Path | None = self.job.scratch
        if size <= self.settings.train.memory_mb * 2**20:
            spill_dir = None
        load = partial(Images, self.job.examples_dir, classes=self.classes, spill_dir=spill_dir)
        return load(TRAIN), load(VALIDATION)

    @cached_property
    def _ancestor(self) -> Checkpoint | None:
        return load_ancestor(self.settings.train.start_from, self.settings.serving_dir)

    def _choose_network(self) -> Network:
        asked = self.data.shape, len(self.data.counts[TRAIN])
        networks = suitable_networks(self.settings.model, *asked)
        if len(networks) == 1 or not self.settings.train.start_from:
            return networks[0]
        choice = 0
        if self.devices.is_chief and (ancestor := self._ancestor):
            fresh = (each.create(*asked, self.settings.model).get_weights() for each in networks)
            choice = int(np.argmax([fits(weights, ancestor) for weights in fresh]))
        return networks[self.devices.from_chief(bytes([choice]))[0]]

    def _agreed_start(self, learner: Learner, training: Images) -> Checkpoint:
        if self.devices.workers == 1:
            return self._start(learner, training)
        if self.devices.from_chief(self.key.encode()) != self.key.encode():
            raise InputError("This worker's data or options differ from the chief's.")
        start = self._start(learner, training).to_bytes() if self.devices.is_chief else b""
        return Checkpoint.from_bytes(self.devices.from_chief(start))

    def _start(self, learner: Learner, training: Images) -> Checkpoint:
        if checkpoint := self.checkpoints.newest():
            log.info("Resuming from step %s.", f"{checkpoint.position.step:,}")
            return checkpoint
        if ancestor := self._ancestor:
            weights = inherit(learner.network.get_weights(), self.classes, ancestor)
            return Checkpoint(self.classes, np.union1d(training.ids, ancestor.trained_on), weights)
        if self.network.prepare:
            self.network.prepare(learner.network, training, self.preprocess, self.settings.model)
        return Checkpoint(self.classes, np.unique(training.ids), learner.network.get_weights())

    def _export(
        self, learner: Learner, checkpoint: Checkpoint, parameters: int, temperature: float
    ) -> None:
        # A fresh copy is in float32 and on no particular device, however it was trained.
        network = self.build()
        network.set_weights(learner.network.get_weights())
        info = ModelInfo(
            model_id=digest(self.key, self.settings.export.model_dump()),
            classes=self.classes,
            shape=self.data.shape,
            data_fingerprint=self.data.fingerprint,
            settings=self.resolved,
            origin=self.origin,
            parameters=parameters,
            temperature=temperature,
            history=checkpoint.position.history,
        )
        export_model(
            self.job.model_dir,
            network=network,
            preprocess=self.preprocess,
            info=info,
            trained_on=checkpoint.trained_on,
            options=self.settings.export,
        )


def _epochs(number: float) -> str:
    return "1 epoch" if number == 1 else f"{number:.3g} epochs"
