"""How a network is best trained."""

from dataclasses import dataclass
from typing import Literal

OptimizerName = Literal["adam", "adamw", "sgd", "muon"]
ScheduleName = Literal["constant", "exponential", "cosine", "linear"]


@dataclass(frozen=True)
class Defaults:
    """What suits a network when the user says nothing."""

    images_seen: int = 300_000
    """How much training pays off, within the range of `epochs`."""
    epochs: tuple[int, int] = (3, 40)
    batch_size: int = 128
    optimizer: OptimizerName = "adamw"
    learning_rate: float = 1e-3
    schedule: ScheduleName = "cosine"
    warmup_share: float = 0.2
    """Of a schedule that falls to zero."""
    momentum: float = 0.9
    weight_decay: float = 0.01
    label_smoothing: float = 0.0
    shift: float = 0.0
    flip: Literal["auto"] | bool = False
    suits_bfloat16: bool = False
    """Whether it is known to train faster and as well that way on a CPU."""
