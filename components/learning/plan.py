"""Fills in the settings that were left automatic. They follow from the data, never the clock."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from pixelgate.components.common.wording import count
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.networks.defaults import Defaults, OptimizerName, ScheduleName

_FEWEST_BATCHES_IN_EPOCH = 16
_SMALLEST_BATCH = 16
_USUAL_RATES = {"adam": 1e-3, "adamw": 1e-3, "sgd": 0.01, "muon": 0.01}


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
    if options.optimizer and options.optimizer != defaults.optimizer:
        # Rates that suit one optimizer would stall or wreck another.
        rate = _USUAL_RATES[options.optimizer]
        defaults = replace(defaults, learning_rate=rate, momentum=0.9, weight_decay=0)
    given = options.model_dump(exclude_none=True)
    chosen = vars(defaults) | options.model_dump(exclude=set(vars(defaults))) | given

    scale = replicas if options.scale_learning_rate else 1
    small_data_batch = max(_SMALLEST_BATCH, images // _FEWEST_BATCHES_IN_EPOCH // 8 * 8)
    batch_size = scale * (options.batch_size or min(defaults.batch_size, small_data_batch))
    batch_size = math.ceil(batch_size / replicas) * replicas
    steps_per_epoch = math.ceil(images / batch_size)

    fewest, most = defaults.epochs
    epochs = options.epochs or min(max(round(defaults.images_seen / images), fewest), most)
    steps = math.ceil(epochs * steps_per_epoch)
    if options.max_steps:
        steps = min(steps, options.max_steps) if options.epochs else options.max_steps

    # Smaller batches are noisier, so they take smaller steps.
    shrink = math.sqrt(min(1, batch_size / scale / defaults.batch_size))
    anneals = chosen["schedule"] in ("cosine", "linear")
    chosen |= {
        "steps": steps,
        "steps_per_epoch": steps_per_epoch,
        "batch_size": batch_size,
        "learning_rate": scale * given.get("learning_rate", shrink * defaults.learning_rate),
        "warmup_steps": round(steps * given.get("warmup_share", anneals * defaults.warmup_share)),
        "validate_steps": options.validate_steps or steps_per_epoch,
        "keep_best": given.get("keep_best", bool(options.patience) or not anneals),
    }
    return Plan(**{name: chosen[name] for name in Plan.__dataclass_fields__})
