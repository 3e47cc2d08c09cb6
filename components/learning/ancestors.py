"""Starting from the weights of an earlier model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError
from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.signatures import exported_weights


def load_ancestor(path: Path) -> Checkpoint:
    """`path` is a checkpoint file or an exported model's folder."""
    with reading_start(path):
        if not path.is_dir():
            return Checkpoint.from_bytes(path.read_bytes(), path)
        classes = ModelInfo.read(path).classes
        return Checkpoint(classes, np.load(path / TRAINED_ON_FILE), list(exported_weights(path)))


@contextmanager
def reading_start(path: Path) -> Iterator[None]:
    """Turns a failure to read `path` into an error that names the key."""
    try:
        yield
    except (OSError, EOFError, ValueError) as error:
        raise InputError(
            f"train.start_from: {path} is not a checkpoint or a published version: {error}"
        ) from None


def _fits(fresh: list[np.ndarray], ancestor: Checkpoint) -> bool:
    """Whether the two are of one network, whatever their classes."""
    head = _head(fresh)
    expected = [
        (*weight.shape[:-1], len(ancestor.classes)) if index >= head else weight.shape
        for index, weight in enumerate(fresh)
    ]
    return expected == [weight.shape for weight in ancestor.weights]


def inherit(fresh: list[np.ndarray], classes: list[str], ancestor: Checkpoint) -> list[np.ndarray]:
    """The ancestor's weights, with the head matched by class name. New classes stay fresh."""
    if not _fits(fresh, ancestor):
        raise InputError(
            "train.start_from: those weights are of another network or image size. "
            "Set model.name and the images settings as they were, "
            "or leave start_from out for one run."
        )
    head = _head(fresh)
    shared = [name for name in classes if name in ancestor.classes]
    now = [classes.index(name) for name in shared]
    before = [ancestor.classes.index(name) for name in shared]
    weights = [*ancestor.weights[:head], *(weight.copy() for weight in fresh[head:])]
    for new, old in zip(weights[head:], ancestor.weights[head:], strict=True):
        new[..., now] = old[..., before]
    return weights


def _head(weights: list[np.ndarray]) -> int:
    """Where the last layer's weights begin."""
    return max(index for index, weight in enumerate(weights) if weight.ndim > 1)
