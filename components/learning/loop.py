"""The training loop: run a block of steps, then do whatever has fallen due."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import advance, log
from pixelgate.components.learning.blocks import open_blocks
from pixelgate.components.learning.calibration import cross_entropy
from pixelgate.components.learning.checkpoints import Checkpoint, CheckpointFolder
from pixelgate.components.learning.data.augmentation import (
    can_judge_mirroring,
    mirroring_is_harmless,
)
from pixelgate.components.learning.data.batches import Batches
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import Plan
from pixelgate.components.learning.tracking.tracker import Tracker
from pixelgate.components.model.info import HistoryRow

# Long enough to hide the cost of a call, short enough for progress and Ctrl-C. The weights do
# not depend on it.
_BLOCK_SECONDS = 0.5


class DivergedError(PixelgateError):
    """The loss or the weights are not finite."""


@dataclass
class Loop:
    """Trains a Learner to the end of its plan, validating and saving on the way."""

    plan: Plan
    options: TrainOptions
    devices: Devices
    learner: Learner
    training: Images
    validation: Images
    tracker: Tracker
    checkpoints: CheckpointFolder | None
    checkpoint: Checkpoint
    """Where to start. The loop keeps it current."""
    new_ids: np.ndarray | None = None
    """As in Task."""
    _saved_at: float = field(default_factory=time.monotonic)

    def run(self) -> None:
        plan, position = self.plan, self.checkpoint.position
        self._restore()
        if self.new_ids is not None and position.step == 0:
            self._consider_flips()  # A trained network can show at once that they do no harm.
        batches = Batches(self.training, plan, self.new_ids)
        train = open_blocks(self.learner, batches, self.devices, position.step)
        block = 1
        with _deferred_signals() as interrupted:
            while not self._finished():
                steps = min(block, self._steps_until_due())
                started = time.monotonic()
                metrics = train(steps)
                # Workers whose blocks differ in length wait for each other forever.
                seconds = self._mean_over_workers(time.monotonic() - started)
                steps_that_fit = int(_BLOCK_SECONDS * steps / seconds)
                block = max(1, min(steps_that_fit, 8 * block))
                self._record(metrics, seconds)

                if self._due(plan.validate_steps) or position.step == plan.steps:
                    self._validate()
                if self._due(self.tracker.options.activation_steps):
                    self.tracker.activations(position.step, self.learner, self.training)
                if interrupted.is_set() or self._finished() or self._checkpoint_due():
                    self._save()
                if interrupted.is_set():
                    raise PixelgateError(
                        f"Stopped at step {position.step:,}. The same command resumes from there."
                    )
        if position.step < plan.steps:
            log.info("Stopped early at step %d: validation no longer improves.", position.step)
        if self.checkpoint.best_weights:
            self.learner.network.set_weights(self.checkpoint.best_weights)

    def _mean_over_workers(self, value: float) -> float:
        return self.devices.sum_over_workers(np.array([value])).item() / self.devices.workers

    def _finished(self) -> bool:
        position, patience = self.checkpoint.position, self.plan.patience
        if patience and position.best_row is not None:
            rows_since_best = len(position.history) - 1 - position.best_row
            if rows_since_best >= patience:
                return True
        return position.step == self.plan.steps

    def _due(self, period: int | None) -> bool:
        return period is not None and self.checkpoint.position.step % period == 0

    def _checkpoint_due(self) -> bool:
        age = time.monotonic() - self._saved_at
        return self._due(self.options.checkpoint_steps) or age >= self.options.checkpoint_seconds

    def _steps_until_due(self) -> int:
        periods = (
            self.plan.steps,
            self.plan.validate_steps,
            self.options.checkpoint_steps,
            self.tracker.options.activation_steps,
        )
        return min(period - self.checkpoint.position.step % period for period in periods if period)

    def _record(self, metrics: np.ndarray, seconds: float) -> None:
        plan, position = self.plan, self.checkpoint.position
        losses, accuracies = metrics.astype(float).T
        not_finite = np.flatnonzero(~np.isfinite(losses))
        if len(not_finite):
            raise _diverged(position.step + 1 + int(not_finite[0]))
        speed = len(metrics) * plan.batch_size / seconds
        self.tracker.steps(position.step + 1, metrics, speed)
        position.step += len(metrics)
        position.loss += losses.sum()
        position.accuracy += accuracies.sum()
        position.seconds += seconds

        details = [f"loss {losses.mean():.3f}"]
        accuracy = position.history[-1].validation_accuracy if position.history else None
        if accuracy is not None:
            details.append(f"val {accuracy:.1%}")
        details.append(f"{speed:,.0f} images/s")
        advance("Training", position.step, plan.steps, "  ".join(details))

    def _validate(self) -> None:
        position, labels = self.checkpoint.position, self.validation.labels
        started = time.monotonic()
        logits = self.learner.logits(self.validation)
        if not np.isfinite(logits).all():
            raise _diverged(position.step)
        self._consider_flips(logits)
        steps = position.step - (position.history[-1].step if position.history else 0)
        row = HistoryRow(
            epoch=position.step / self.plan.steps_per_epoch,
            step=position.step,
            train_loss=position.loss / steps,
            train_accuracy=position.accuracy / steps,
            validation_loss=cross_entropy(logits, labels) if len(labels) else None,
            validation_accuracy=np.mean(logits.argmax(1) == labels) if len(labels) else None,
            seconds=position.seconds + time.monotonic() - started,
        )
        position.history.append(row)
        position.loss = position.accuracy = position.seconds = 0
        self.tracker.validation(position.history)

        best = position.best_row
        if len(labels) and (best is None or _merit(row) > _merit(position.history[best])):
            position.best_row = len(position.history) - 1
            if self.plan.keep_best:
                self.checkpoint.best_weights = self.learner.network.get_weights()

    def _consider_flips(self, logits: np.ndarray | None = None) -> None:
        """`logits` are those of the validation images, if they are at hand."""
        step, labels = self.checkpoint.position.step, self.validation.labels
        undecided = self.plan.flip == "auto" and not self.learner.flips.numpy()
        in_time = step <= self.plan.steps / 2
        if undecided and in_time and can_judge_mirroring(labels, len(self.checkpoint.classes)):
            if logits is None:
                logits = self.learner.logits(self.validation)
            mirrored = self.learner.logits(self.validation, mirrored=True)
            if mirroring_is_harmless(labels, logits, mirrored):
                log.info("Mirroring does no harm in validation, so it starts at step %d.", step)
                self.learner.flips.assign(1)

    def _restore(self) -> None:
        self.learner.network.set_weights(self.checkpoint.weights)
        if state := self.checkpoint.training_state:
            for variable, value in zip(self.learner.training_state, state, strict=True):
                variable.assign(value)

    def _save(self) -> None:
        self.checkpoint.weights = self.learner.network.get_weights()
        if not all(np.isfinite(weight).all() for weight in self.checkpoint.weights):
            raise _diverged(self.checkpoint.position.step)
        self.checkpoint.training_state = [value.numpy() for value in self.learner.training_state]
        if self.checkpoints:
            self.checkpoints.save(self.checkpoint)
        self._saved_at = time.monotonic()


def _merit(row: HistoryRow) -> tuple[float, float]:
    return row.validation_accuracy or 0, -(row.validation_loss or 0)


def _diverged(step: int) -> DivergedError:
    return DivergedError(
        f"The loss is not finite at step {step}, so nothing was published. "
        "Try a lower train.learning_rate, or set train.clip_norm."
    )


@contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into a flag, so that the loop can save before it stops."""
    interrupted = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    handlers = {number: signal.signal(number, lambda *_: interrupted.set()) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
