"""Where a fresh run's weights come from: an earlier model, or the network's own preparation."""

from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import log
from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.learning.options import SERVED
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.signatures import exported_weights
from pixelgate.components.registry.versions import served_version


def load_ancestor(start_from: str | None, serving_dir: Path | None) -> Checkpoint | None:
    if start_from is None:
        return None
    path = Path(start_from)
    if start_from == SERVED:
        served = served_version(serving_dir) if serving_dir else None
        if served is None:
            log.info("Nothing is served yet, so training starts afresh.")
            return None
        path = served.path
    log.info("Starting from %s.", path)
    try:
        if not path.is_dir():
            return Checkpoint.from_bytes(path.read_bytes(), path)
        classes = ModelInfo.read(path).classes
        return Checkpoint(classes, np.load(path / TRAINED_ON_FILE), list(exported_weights(path)))
    except (OSError, EOFError, ValueError) as error:
        raise InputError(
            f"train.start_from: {path} is not a checkpoint or a published version: {error}"
        ) from None


def fits(fresh: list[np.ndarray], ancestor: Checkpoint) -> bool:
    """Whether the two are of one network, whatever their classes."""
    head = _head(fresh)
    expected = [
        (*weight.shape[:-1], len(ancestor.classes)) if index >= head else weight.shape
        for index, weight in enumerate(fresh)
    ]
    return expected == [weight.shape for weight in ancestor.weights]


def inherit(fresh: list[np.ndarray], classes: list[str], ancestor: Checkpoint) -> list[np.ndarray]:
    """The ancestor's weights, with the head matched by class name. New classes stay fresh."""
    if not fits(fresh, ancestor):
        raise InputError(
            "train.start_from: those weights are of another network or image size. "
            "Use the same model and images settings, or leave start_from out for one run."
        )
    head = _head(fresh)
    shared = [name for name in classes if name in ancestor.classes]
    now, before = ([order.index(name) for name in shared] for order in (classes, ancestor.classes))
    weights = [*ancestor.weights[:head], *(weight.copy() for weight in fresh[head:])]
    for new, old in zip(weights[head:], ancestor.weights[head:], strict=True):
        new[..., now] = old[..., before]
    return weights


def _head(weights: list[np.ndarray]) -> int:
    """Where the last layer's weights begin."""
    return max(index for index, weight in enumerate(weights) if weight.ndim > 1)
