"""Records a run for TensorBoard, as a table, and in MLflow."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorboard.plugins.hparams import summary_v2 as hparams

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.files import replacing
from pixelgate.components.learning.checkpoints import Position
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.options import TrackingOptions
from pixelgate.components.learning.tracking.activation_plots import write_activations
from pixelgate.components.learning.tracking.mlflow_run import MlflowRun
from pixelgate.components.model.info import HistoryRow

HISTORY_FILE = "history.tsv"


def run_name(options: TrackingOptions, network: str, training_key: str) -> str:
    return f"{options.run_name or network}-{training_key[:8]}"


class Tracker(ExitStack):
    """The record of one training. Only the chief's is `enabled`, and writes."""

    def __init__(
        self, options: TrackingOptions, folder: Path, experiment: str, enabled: bool = True
    ) -> None:
        super().__init__()
        self.options, self.folder = options, folder
        self._experiment, self._enabled = experiment, enabled
        self._writers: dict[str, tf.summary.SummaryWriter] = {}
        self._mlflow: MlflowRun | None = None
        self._unlogged: list[np.ndarray] = []

    @classmethod
    def disabled(cls, options: TrackingOptions | None = None) -> "Tracker":
        """A worker needs the chief's `options`, to end its blocks of steps where the chief does."""
        return cls(options or TrackingOptions(), Path(), "", enabled=False)

    def start(
        self, settings: dict[str, Any], parameters: int, position: Position | None = None
    ) -> None:
        """Opens the record, or with a `position` past the start, carries it on."""
        if not self._enabled:
            return
        position = position or Position()
        if position.step == 0:
            shutil.rmtree(self.folder, ignore_errors=True)  # An attempt that saved no checkpoint.
        for split in ("train", "validation"):
            self._writers[split] = tf.summary.create_file_writer(str(self.folder / split))
            self.callback(self._writers[split].close)
        hyperparameters = {"parameters": parameters} | {
            f"{section}.{key}": value
            for section, values in settings.items()
            for key, value in values.items()
        }
        if position.step == 0:
            with self._writers["validation"].as_default():
                hparams.hparams(hyperparameters, self.folder.name)
        if uri := self.options.mlflow_uri:
            run = MlflowRun(uri, self._experiment, self.folder.name, hyperparameters)
            self._mlflow = self.enter_context(run)
        self._write_table(position.history)

    def graph(self, learner: Learner) -> None:
        if self._enabled:
            with self._writers["train"].as_default():
                tf.summary.graph(learner.infer.get_concrete_function().graph)

    def steps(self, first_step: int, metrics: np.ndarray, images_per_second: float) -> None:
        for step, step_metrics in enumerate(metrics, first_step):
            self._unlogged.append(step_metrics)
            if step % self.options.log_steps == 0:
                loss, accuracy = np.mean(self._unlogged, axis=0)
                self._unlogged.clear()
                self._log("train", step, loss=loss, accuracy=accuracy)
                self._log("train", step, images_per_second=images_per_second)

    def validation(self, history: Sequence[HistoryRow]) -> None:
        row = history[-1]
        if row.validation_loss is not None and row.validation_accuracy is not None:
            self._log(
                "validation", row.step, loss=row.validation_loss, accuracy=row.validation_accuracy
            )
        self._write_table(history)

    def held_out(self, loss: float, accuracy: float) -> None:
        """The one point of a head that is fitted in closed form."""
        self._log("validation", 0, loss=loss, accuracy=accuracy)

    def activations(self, step: int, learner: Learner, images: Images) -> None:
        if self._enabled:
            with self._writers["train"].as_default(step):
                write_activations(learner.network, learner.preprocess(images.take(np.arange(1))))

    def _log(self, split: str, step: int, **scalars: float) -> None:
        if not self._enabled:
            return
        with self._writers[split].as_default(step):
            for name, value in scalars.items():
                tf.summary.scalar(name, value)
        if self._mlflow:
            self._mlflow.log(step, {f"{split}_{name}": value for name, value in scalars.items()})

    def _write_table(self, history: Sequence[HistoryRow]) -> None:
        if not self._enabled:
            return
        table = np.array([list(row.model_dump().values()) for row in history], float)
        with replacing(self.folder / HISTORY_FILE) as file:
            np.savetxt(file, table, "%.7g", "\t", header="\t".join(HistoryRow.model_fields))
