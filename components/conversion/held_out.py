"""Makes a trial fair to a head that was fitted to its own test images.

Such a head is so sure of them that no rounding changes its answer, however much the rounding would
cost on new images. The gate judged it by held-out answers, and so does the trial.
"""

import numpy as np

from pixelgate.components.common.arrays import NOWHERE, positions
from pixelgate.components.conversion.source import Source
from pixelgate.components.model.info import TRAINED_ON_FILE

_TINY = np.finfo(np.float32).tiny


def as_if_unseen(
    source: Source, ids: np.ndarray, original: np.ndarray, converted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of both models. For an image that was trained on, they are its held-out
    probabilities: as they are, and moved as far as the conversion moved its logits."""
    if not source.ledger or not (kept := source.ledger.load("answers")):
        return original, converted
    found = positions(ids, source.ledger.table.ids[kept["rows"]])
    is_seen = np.isin(ids, np.load(source.model_dir / TRAINED_ON_FILE)) & (found != NOWHERE)
    held_out = np.zeros(original.shape)
    np.put_along_axis(held_out, kept["classes"][found], kept["probabilities"][found], axis=1)
    moved = held_out * np.maximum(converted, _TINY) / np.maximum(original, _TINY)
    rows = is_seen[:, None]
    return np.where(rows, held_out, original), np.where(rows, moved, converted)
