"""How a training stands to the served model: it may descend from it, or have made it."""

from dataclasses import dataclass
from pathlib import Path

from pixelgate.components.learning.options import SERVED, TrainOptions
from pixelgate.components.learning.start import reading_start
from pixelgate.components.model.identity import NO_ANCESTOR, Recipe
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import served_version


@dataclass(frozen=True)
class Served:
    path: Path
    info: ModelInfo


def served_ancestor(serving_dir: Path | None, train: TrainOptions) -> Served | None:
    """The served model, if a training with these options starts from it."""
    version = served_version(serving_dir) if serving_dir else None
    if version is None or train.start_from != SERVED:
        return None
    with reading_start(version.path):
        return Served(version.path, ModelInfo.read(version.path))


def ancestor_stamp(served: Served | None, fingerprint: str, recipe: Recipe) -> str:
    """The ancestor's part in TFX's cache key. It stays the same when the result is published."""
    if served is None:
        return NO_ANCESTOR
    if (served.info.data_fingerprint, served.info.recipe) == (fingerprint, recipe):
        return served.info.ancestor
    return served.info.model_id
