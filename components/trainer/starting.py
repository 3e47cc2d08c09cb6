"""Chooses the weights that a training starts from, and says why."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pixelgate.components.common.progress import log
from pixelgate.components.common.wording import count
from pixelgate.components.learning.ancestors import load_ancestor
from pixelgate.components.learning.checkpoints import Checkpoint, Position
from pixelgate.components.learning.options import SERVED
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.user_files import user_files_digest
from pixelgate.components.model.identity import NO_ANCESTOR, training_key
from pixelgate.components.model.info import Growth, ModelInfo
from pixelgate.components.trainer.continuation import Continuation
from pixelgate.components.trainer.job import TrainerSettings
from pixelgate.components.trainer.lineage import Served, served_ancestor


@dataclass(frozen=True)
class Start:
    """What a training begins with, unless it has checkpoints of its own."""

    task: Task
    ancestor_id: str = NO_ANCESTOR
    """A file that `train.start_from` names has no id: it counts among the user's files."""
    ancestor: Checkpoint | None = None
    growth: Growth = field(default_factory=Growth)
    finished: Checkpoint | None = None
    """The served model, if this very training made it."""

    @property
    def key(self) -> str:
        return self.task.key(self.ancestor_id)


def choose_start(task: Task, settings: TrainerSettings) -> Start:
    start_from = settings.train.start_from
    served = served_ancestor(settings, task.examples_dir)
    repeated = _repeated(task, served) if served else None
    if repeated:
        log.info("The served model has this data and these settings, so it is the result.")
        return repeated
    if served and start_from == SERVED:
        log.info("Starting from %s.", served.version.path)
        return Start(task, served.info.model_id, load_ancestor(served.version.path))
    if served and not served.is_current:
        return _continued_if_safe(task, served, settings)
    if start_from == SERVED:
        log.info("Nothing is served yet, so training starts afresh.")
    elif start_from:
        log.info("Starting from %s.", start_from)
        return Start(task, ancestor=load_ancestor(Path(start_from)))
    return Start(task)


def _repeated(task: Task, served: Served) -> Start | None:
    """The training that made the served model, if it is today's. Its ancestor may be gone."""
    info = served.info
    if info.growth.continuations:
        task = task.continued(new_ids=np.empty(0, np.int64))
    start = Start(task, info.ancestor, growth=info.growth)
    if start.key != info.training_key:
        return None
    if not task.train.start_from and not (info.ancestor and served.version.is_intact()):
        return None  # The usual checkpoints, or a new training, give a sound model.
    finished = load_ancestor(served.version.path)
    finished.position = Position(step=task.plan.steps, history=info.history)
    return replace(start, finished=finished)


def _continued_if_safe(task: Task, served: Served, settings: TrainerSettings) -> Start:
    version, info = served.version, served.info
    continuation = Continuation(version, info, settings, task.examples_dir)
    obstacle = continuation.obstacle()
    if not obstacle and not _has_same_network(task, info):
        obstacle = "the network has changed"
    if obstacle:
        log.info("Training from the start, because %s.", obstacle)
        return Start(task)
    new_images = count(len(continuation.new_ids), "new training image")
    log.info("Continuing from version %d, with %s.", version.number, new_images)
    continued = task.continued(continuation.new_ids)
    return Start(continued, info.model_id, load_ancestor(version.path), continuation.growth)


def _has_same_network(task: Task, info: ModelInfo) -> bool:
    # The key comes out differently once a release has changed what the weights mean.
    files = user_files_digest(task.model, task.train)
    key = training_key(info.data_fingerprint, info.settings, files, info.ancestor)
    return key == info.training_key and task.settings["model"] == info.settings["model"]
