"""Fills in the settings that were left automatic. They follow from the data, never the clock."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from pixelgate.components.common.wording import count
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.networks.defaults import Defaults, OptimizerName, ScheduleName

Value = TypeVar("Value")

_FEWEST_BATCHES_IN_EPOCH = 16
_SMALLEST_BATCH = 16
_USUAL_RATES = {"adam": 1e-3, "adamw": 1e-3, "sgd": 0.01, "muon": 0.01}
# Of a training from the start. A higher rate changes more answers, and gains no accuracy.
_CONTINUED_LENGTH = 1 / 8
_CONTINUED_RATE = 0.3


@dataclass(frozen=True)
class Plan:
    """Everything about training that shapes the weights. See TrainOptions for the meanings."""

    steps: int
    steps_per_epoch: int
    batch_size: int
    optimizer: OptimizerName
    learning_rate: float
    schedule: ScheduleName
    warmup_steps: int
    decay_steps: int
    decay_rate: float
    momentum: float
    weight_decay: float
    clip_norm: float | None
    label_smoothing: float
    shift: float
    flip: Literal["auto"] | bool
    validate_steps: int
    patience: int | None
    keep_best: bool
    seed: int

    @property
    def epochs(self) -> float:
        return self.steps / self.steps_per_epoch

    def __str__(self) -> str:
        return (
            f"{in_epochs(self.epochs)}, {count(self.steps, 'step')} of {self.batch_size}, "
            f"{self.optimizer} at {self.learning_rate:.3g}"
        )

    def learning_rate_at(self, step: int) -> float:
        if step < self.warmup_steps:
            return self.learning_rate * (step + 1) / self.warmup_steps
        if self.schedule == "exponential":
            return self.learning_rate * self.decay_rate ** (step // self.decay_steps)
        done = (step - self.warmup_steps) / (self.steps - self.warmup_steps)
        if self.schedule == "cosine":
            return self.learning_rate * (1 + math.cos(math.pi * done)) / 2
        if self.schedule == "linear":
            return self.learning_rate * (1 - done)
        return self.learning_rate


def in_epochs(number: float) -> str:
    return "1 epoch" if number == 1 else f"{number:.3g} epochs"


def make_plan(options: TrainOptions, defaults: Defaults, images: int, replicas: int) -> Plan:
    """An option that is set comes first, then what suits the data, then the network's default."""
    if options.optimizer and options.optimizer != defaults.optimizer:
        # Rates that suit one optimizer would stall or wreck another.
        usual_rate = _USUAL_RATES[options.optimizer]
        defaults = replace(defaults, learning_rate=usual_rate, momentum=0.9, weight_decay=0)

    scale = replicas if options.scale_learning_rate else 1
    batch_size = scale * (options.batch_size or _suitable_batch_size(defaults, images))
    batch_size = math.ceil(batch_size / replicas) * replicas
    steps_per_epoch = math.ceil(images / batch_size)
    steps = _steps(options, defaults, images, steps_per_epoch)

    # Smaller batches are noisier, so they take smaller steps.
    shrink = math.sqrt(min(1, batch_size / scale / defaults.batch_size))
    learning_rate = scale * (options.learning_rate or shrink * defaults.learning_rate)

    schedule = options.schedule or defaults.schedule
    falls_to_zero = schedule in ("cosine", "linear")
    warmup_share = _given(options.warmup_share, defaults.warmup_share if falls_to_zero else 0)

    return Plan(
        steps=steps,
        steps_per_epoch=steps_per_epoch,
        batch_size=batch_size,
        optimizer=options.optimizer or defaults.optimizer,
        learning_rate=learning_rate,
        schedule=schedule,
        warmup_steps=round(steps * warmup_share),
        decay_steps=options.decay_steps,
        decay_rate=options.decay_rate,
        momentum=_given(options.momentum, defaults.momentum),
        weight_decay=_given(options.weight_decay, defaults.weight_decay),
        clip_norm=options.clip_norm,
        label_smoothing=_given(options.label_smoothing, defaults.label_smoothing),
        shift=_given(options.shift, defaults.shift),
        flip=defaults.flip if options.flip is None else options.flip,
        validate_steps=options.validate_steps or steps_per_epoch,
        patience=options.patience,
        keep_best=_given(options.keep_best, bool(options.patience) or not falls_to_zero),
        seed=options.seed,
    )


def continued_plan(plan: Plan, options: TrainOptions) -> Plan:
    """For a network that has been through `plan` already, on most of the images."""
    steps = plan.steps
    if not (options.epochs or options.max_steps):
        steps = max(round(_CONTINUED_LENGTH * plan.steps), plan.steps_per_epoch)
    return replace(
        plan,
        steps=steps,
        warmup_steps=math.ceil(plan.warmup_steps * steps / plan.steps),
        learning_rate=_CONTINUED_RATE * plan.learning_rate,
    )


def _given(option: Value | None, otherwise: Value) -> Value:
    """For an option that may be set to zero or to false."""
    return otherwise if option is None else option


def _suitable_batch_size(defaults: Defaults, images: int) -> int:
    for_small_data = images // _FEWEST_BATCHES_IN_EPOCH // 8 * 8
    return min(defaults.batch_size, max(_SMALLEST_BATCH, for_small_data))


def _steps(options: TrainOptions, defaults: Defaults, images: int, steps_per_epoch: int) -> int:
    if options.epochs:
        steps = math.ceil(options.epochs * steps_per_epoch)
        return min(steps, options.max_steps or steps)
    if options.max_steps:
        return options.max_steps
    fewest, most = defaults.epochs
    epochs = round(defaults.images_seen / images)
    return min(max(epochs, fewest), most) * steps_per_epoch
