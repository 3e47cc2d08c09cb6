"""Tries settings on the training and validation splits. It never reads the test split."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf
from pydantic import BaseModel
from tensorboard.plugins.hparams import summary_v2 as hparams

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.digests import digest
from pixelgate.components.common.files import replacing
from pixelgate.components.common.splits import TEST, TRAIN, VALIDATION
from pixelgate.components.common.wording import natural_order
from pixelgate.components.learning.ancestors import load_ancestor
from pixelgate.components.learning.checkpoints import CheckpointFolder
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.fitting import Scores, fit
from pixelgate.components.learning.frozen import LOGITS_PER_SCORE, Embedded
from pixelgate.components.learning.options import SERVED
from pixelgate.components.learning.task import Task
from pixelgate.components.learning.tracking.tracker import Tracker, run_name
from pixelgate.components.model.choice import Settings, Trial
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.options import DINOV2
from pixelgate.components.tuner.options import TunerSettings

_RIDGES = (0.03, 0.1, 0.3)
_AS_GOOD = 1.01


class Validated(BaseModel):
    """A trial on the validation split, where networks of any kind can be compared."""

    trial: Trial
    checkpoints: Path | None = None

    @classmethod
    def of(cls, settings: Settings, images: int, scores: Scores) -> "Validated":
        trial = Trial(
            settings=settings,
            method="validation",
            images=images,
            accuracy=scores.accuracy,
            loss=scores.loss,
        )
        return cls(trial=trial)

    def discard(self) -> None:
        """Only the winner's checkpoints are of use: the Trainer carries on from them."""
        if self.checkpoints:
            shutil.rmtree(self.checkpoints, ignore_errors=True)


@dataclass(frozen=True)
class CrossValidated:
    """A head on the frozen backbone, with each group of images left out in turn."""

    trial: Trial
    images: Embedded
    scores: np.ndarray

    def on_validation(self) -> Validated:
        rows = self.images.table.splits == VALIDATION
        scores = Scores.of(LOGITS_PER_SCORE * self.scores[rows], self.images.labels[rows])
        return Validated.of(self.trial.settings, int(rows.sum()), scores)


@dataclass
class Study:
    name: str
    settings: TunerSettings
    examples_dir: Path
    transform_dir: Path
    scratch: Path
    trials: list[Trial] = field(default_factory=list)
    """What has been tried, for the report."""

    @cached_property
    def data(self) -> DataSummary:
        return DataSummary.read(self.examples_dir)

    @cached_property
    def table(self) -> ImageTable:
        return ImageTable.read(self.examples_dir)

    @property
    def store_dir(self) -> Path:
        return self.settings.cache_dir or self.scratch

    def heads(self, settings: Settings, most_images: int) -> Iterator[CrossValidated]:
        """For each readout that is left open, the head with the best ridge."""
        model = self.settings.with_settings(settings).model
        classes = sorted(self.data.counts[TRAIN], key=natural_order)
        rows = self._sample(most_images)
        images = Embedded.of(self.examples_dir, self.store_dir, rows, classes, model)
        for readout in [model.readout] if model.readout else dinov2.READOUT_WIDTHS:
            regression, heads = images.regression(readout), []
            for ridge in [model.ridge] if model.ridge else _RIDGES:
                tried = settings | {"model.readout": readout, "model.ridge": ridge}
                scores = regression.held_out(images.table.groups, ridge)
                heads.append(CrossValidated(_measure(tried, scores, images), images, scores))
            least = min(head.trial.loss for head in heads)
            # Of those that are as good, the smoothest changes least from night to night.
            yield [head for head in heads if head.trial.loss <= _AS_GOOD * least][-1]

    def train(self, settings: Settings) -> Validated:
        """Trains as the Trainer would. A trial that has ended before a kill is not run again."""
        tried = self.settings.with_settings(settings)
        model, train = tried.model, tried.train
        devices = Devices(train)
        task = Task(self.examples_dir, self.transform_dir, model, train, devices.replicas)
        key = task.key()
        record = self._records / f"{key}.json"
        if record.exists():
            return Validated.model_validate_json(record.read_bytes())

        training, validation = task.load_images(self.scratch)
        checkpoints = (self.settings.checkpoint_dir or self.scratch) / key
        start = train.start_from
        fitted = fit(
            task,
            devices,
            training,
            validation,
            ancestor=load_ancestor(Path(start)) if start and start != SERVED else None,
            checkpoints=CheckpointFolder(checkpoints, train.keep_checkpoints),
            tracker=Tracker(
                self.settings.tracking, self._curves(task.network.name, key), self.name
            ),
        )
        assert fitted.scores, "Nothing is tried without validation images"
        result = Validated.of(settings, len(validation), fitted.scores)
        result.checkpoints = checkpoints
        with replacing(record) as file:
            file.write(result.model_dump_json().encode())
        return result

    def track(self, trial: Trial) -> None:
        """Shows in TensorBoard a trial that had no training loop to do so."""
        folder = self._curves(DINOV2, digest(self.data.fingerprint, trial.settings))
        writer = tf.summary.create_file_writer(str(folder / VALIDATION))
        with closing(writer), writer.as_default(step=0):
            settings = {key: value for key, value in trial.settings.items() if value is not None}
            hparams.hparams(settings, folder.name)
            tf.summary.scalar("loss", trial.loss)
            tf.summary.scalar("accuracy", trial.accuracy)

    def close(self) -> None:
        shutil.rmtree(self._records, ignore_errors=True)

    @property
    def _records(self) -> Path:
        return self.store_dir / "trials"

    def _curves(self, network: str, key: str) -> Path:
        parent = self.settings.tensorboard_dir or self.scratch
        return parent / run_name(self.settings.tracking, network, key)

    def _sample(self, most: int) -> np.ndarray:
        rows = np.flatnonzero(self.table.splits != TEST)
        # The high bits of a hash chose the split.
        draws = self.table.ids[rows] & 0xFFFFFFFF
        return np.sort(rows[np.argsort(draws, kind="stable")[:most]])


def _measure(settings: Settings, scores: np.ndarray, images: Embedded) -> Trial:
    targets = images.labels[:, None] == np.arange(images.classes)
    return Trial(
        settings=settings,
        method="cross-validation",
        images=len(scores),
        accuracy=np.mean(scores.argmax(1) == images.labels),
        loss=np.square(scores - targets).sum(1).mean(),
    )
