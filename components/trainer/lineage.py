"""How a training stands to the served model: it may descend from it, or have made it."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.learning.ancestors import reading_start
from pixelgate.components.learning.options import SERVED
from pixelgate.components.model.identity import NO_ANCESTOR
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import Version, served_version
from pixelgate.components.trainer.continuation import Continuation
from pixelgate.components.trainer.job import TrainerSettings


@dataclass(frozen=True)
class Served:
    version: Version
    info: ModelInfo
    is_current: bool
    """Whether it has today's data and recipe."""


def served_ancestor(settings: TrainerSettings, examples_dir: Path) -> Served | None:
    """The served model, if a training with these options may start from it."""
    train = settings.train
    version = served_version(settings.serving_dir) if settings.serving_dir else None
    if version and train.start_from == SERVED:
        with reading_start(version.path):
            info = ModelInfo.read(version.path)
    elif version and train.warm_start and not train.start_from:
        try:
            info = ModelInfo.read(version.path)
        except (OSError, ValidationError):
            return None  # The gate says what is wrong with it.
    else:
        return None
    today = DataSummary.read(examples_dir).fingerprint, settings.recipe
    return Served(version, info, is_current=today == (info.data_fingerprint, info.recipe))


def ancestor_stamp(settings: TrainerSettings, examples_dir: Path) -> str:
    """The ancestor's part in TFX's cache key. It stays the same when the result is published."""
    served = served_ancestor(settings, examples_dir)
    if served is None or settings.model.is_frozen:
        return NO_ANCESTOR
    if served.is_current:
        return served.info.ancestor
    if settings.train.start_from == SERVED:
        return served.info.model_id
    continuation = Continuation(served.version, served.info, settings, examples_dir)
    return NO_ANCESTOR if continuation.obstacle() else served.info.model_id
