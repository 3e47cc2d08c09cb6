"""Fits a task's network to images, and scores it. It exports nothing and sets up no device."""

from dataclasses import dataclass

import numpy as np

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.progress import log
from pixelgate.components.common.wording import count
from pixelgate.components.learning.ancestors import inherit
from pixelgate.components.learning.calibration import cross_entropy, fit_temperature
from pixelgate.components.learning.checkpoints import Checkpoint, CheckpointFolder
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.loop import Loop
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.tracking.tracker import Tracker
from pixelgate.components.model.info import HistoryRow


@dataclass(frozen=True)
class Scores:
    """How a network did on the validation images."""

    accuracy: float
    loss: float
    """Cross-entropy after calibration, so that label smoothing does not count against it."""
    temperature: float

    @classmethod
    def of(cls, logits: np.ndarray, labels: np.ndarray) -> "Scores":
        temperature = fit_temperature(logits, labels)
        accuracy = float(np.mean(logits.argmax(1) == labels))
        loss = cross_entropy(logits / temperature, labels)
        return cls(accuracy, loss, temperature)


@dataclass(frozen=True)
class Fitted:
    weights: list[np.ndarray]
    """For the network that `Task.build` makes."""
    parameters: int
    trained_on: np.ndarray
    """The ids of the images that it and its ancestors trained on."""
    history: list[HistoryRow]
    resumed_from_step: int
    scores: Scores | None
    """None without validation images."""


def fit(
    task: Task,
    devices: Devices,
    training: Images,
    validation: Images,
    *,
    ancestor: Checkpoint | None = None,
    checkpoints: CheckpointFolder | None = None,
    tracker: Tracker | None = None,
) -> Fitted:
    """Carries on from the newest of `checkpoints`, or starts from `ancestor`, or starts afresh.

    Every worker calls this. Only the chief gives `ancestor` and `checkpoints`.
    """
    precision = task.train.precision or devices.fastest_precision(
        task.network.defaults.suits_bfloat16
    )
    learner = Learner(task.build, task.preprocess, task.plan, devices, precision)
    arithmetic = "" if precision == "float32" else f" in {precision}"
    log.info(
        f"{task.network.name} ({count(learner.parameters, 'parameter')}) "
        f"on {devices}{arithmetic}: {task.plan}"
    )

    checkpoint = None
    if devices.is_chief:
        checkpoint = _resumed(checkpoints) or _first_checkpoint(task, learner, training, ancestor)
    checkpoint = _shared_with_workers(checkpoint, devices)
    resumed_from_step = checkpoint.position.step

    tracker = tracker or Tracker.disabled()
    with tracker:
        tracker.start(task.settings, learner.parameters, checkpoint.position)
        if resumed_from_step == 0:
            tracker.graph(learner)
        Loop(
            plan=task.plan,
            options=task.train,
            devices=devices,
            learner=learner,
            training=training,
            validation=validation,
            tracker=tracker,
            checkpoints=checkpoints,
            checkpoint=checkpoint,
            new_ids=task.new_ids,
        ).run()

    scores = Scores.of(learner.logits(validation), validation.labels) if len(validation) else None
    return Fitted(
        weights=learner.network.get_weights(),
        parameters=learner.parameters,
        trained_on=checkpoint.trained_on,
        history=checkpoint.position.history,
        resumed_from_step=resumed_from_step,
        scores=scores,
    )


def _resumed(checkpoints: CheckpointFolder | None) -> Checkpoint | None:
    checkpoint = checkpoints.newest() if checkpoints else None
    if checkpoint:
        log.info("Resuming from step %s.", f"{checkpoint.position.step:,}")
    return checkpoint


def _first_checkpoint(
    task: Task, learner: Learner, training: Images, ancestor: Checkpoint | None
) -> Checkpoint:
    if ancestor:
        weights = inherit(learner.network.get_weights(), task.classes, ancestor)
        return Checkpoint(task.classes, np.union1d(training.ids, ancestor.trained_on), weights)
    if task.network.prepare:
        task.network.prepare(learner.network, training, task.preprocess, task.model)
    return Checkpoint(task.classes, np.unique(training.ids), learner.network.get_weights())


def _shared_with_workers(chiefs: Checkpoint | None, devices: Devices) -> Checkpoint:
    if chiefs and devices.workers == 1:
        return chiefs
    return Checkpoint.from_bytes(devices.from_chief(chiefs.to_bytes() if chiefs else b""))
