"""What the gate writes into a version's ledger, and reads from it on later nights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE, firsts, positions
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.learning.features import Features, fixed_features
from pixelgate.components.learning.second_opinion import in_sample
from pixelgate.components.registry.ledger import Ledger

# Of each answer, so that a ledger does not grow with the number of classes.
_LIKELIEST_CLASSES = 8


def write_ledger(folder: Path, examples_dir: Path, store_dir: Path, answers: Answers) -> None:
    """The rows of `answers` are those of the Examples."""
    ledger = Ledger.begin(folder, examples_dir)
    likeliest = np.argsort(-answers.probabilities, axis=1, kind="stable")[:, :_LIKELIEST_CLASSES]
    probabilities = np.take_along_axis(answers.probabilities, likeliest, axis=1)
    ledger.save("answers", rows=answers.rows, classes=likeliest, probabilities=probabilities)

    rows = firsts(ledger.table.pictures)
    rows = rows[in_sample(ledger.table.pictures[rows])]
    kind, values = fixed_features(examples_dir, store_dir, rows)
    pictures = ledger.table.pictures[rows]
    ledger.save("features", kind=kind, pictures=pictures, values=values.astype(np.float16))


def kept_answers(ledger: Ledger, classes: Sequence[str], images: ImageTable) -> Answers | None:
    """What the version answered when it was published, for those of `images` that it was asked."""
    if not (kept := ledger.load("answers")):
        return None
    answered = positions(images.ids, ledger.table.ids[kept["rows"]])
    twins = ledger.table.rows_of(images)
    by_picture = positions(ledger.table.pictures[twins], ledger.table.pictures[kept["rows"]])
    answered = np.where((answered == NOWHERE) & (twins != NOWHERE), by_picture, answered)
    rows = np.flatnonzero(answered != NOWHERE)
    probabilities = np.zeros((len(rows), len(classes)), np.float32)
    chosen = answered[rows]
    np.put_along_axis(probabilities, kept["classes"][chosen], kept["probabilities"][chosen], axis=1)
    return Answers(classes, rows, probabilities)


def kept_features(ledger: Ledger, pictures: np.ndarray, like: Features) -> np.ndarray:
    """NaN where the ledger has none of that kind."""
    features = np.full((len(pictures), like.values.shape[1]), np.nan, np.float32)
    kept = ledger.load("features")
    if kept and kept["kind"] == like.kind:
        rows = positions(pictures, kept["pictures"])
        features[rows != NOWHERE] = kept["values"][rows[rows != NOWHERE]]
    return features
