"""Finds the images that look like another class than their label says."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy.special import softmax

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.common.digests import digest
from pixelgate.components.common.files import replacing
from pixelgate.components.learning.calibration import fit_temperature
from pixelgate.components.learning.features import are_embedded, fixed_features
from pixelgate.components.learning.frozen import LOGITS_PER_SCORE
from pixelgate.components.learning.kernel import MOST_DIRECTIONS
from pixelgate.components.learning.second_opinion import in_sample, unseen_scores

_FILE = "audit.npz"
_FEWEST_TAUGHT_OF_A_CLASS = 10
_DIRECTIONS_PAST_THE_SAMPLE = 64
_LEAST_LEAD, _MOST_LEAD = 0.3, 0.9


class Opinions(NamedTuple):
    """One model's, with an entry for each image."""

    answers: np.ndarray
    leads: np.ndarray
    """The probability of the answer, less that of the label."""
    doubts: np.ndarray
    """The probability of every class but the label. It ranks wrong labels better than the lead."""

    @classmethod
    def of(cls, probabilities: np.ndarray, labels: np.ndarray) -> "Opinions":
        of_label = probabilities[np.arange(len(labels)), labels]
        leads, doubts = probabilities.max(1) - of_label, 1 - of_label.astype(float)
        return cls(probabilities.argmax(1), leads, doubts)

    @property
    def are_suspect(self) -> np.ndarray:
        """A model that often disagrees with the labels has to be surer to be believed."""
        disagreement = np.mean(self.leads > 0)
        return self.leads >= min(_LEAST_LEAD + 2 * disagreement, _MOST_LEAD)


class Suspect(NamedTuple):
    row: int
    """In the ImageTable."""
    suggestion: str
    score: float
    """The doubt: up to 1, when the model is sure that the label is wrong."""


def audit(
    examples_dir: Path,
    store_dir: Path,
    classes: list[str],
    answered: np.ndarray | None = None,
    probabilities: np.ndarray | None = None,
) -> list[Suspect]:
    """Surest first. A trained model's fair `probabilities`, for the rows `answered`, count for
    those pictures. All others get a second opinion."""
    table = ImageTable.read(examples_dir)
    position = {name: index for index, name in enumerate(classes)}
    labels = np.array([position[label] for label in table.labels])
    suspects, is_left = [], np.ones(len(table), bool)

    if answered is not None and probabilities is not None:
        twins = table.take(answered).rows_of(table)
        is_left = twins == NOWHERE
        rows = np.flatnonzero(~is_left)
        own = Opinions.of(probabilities[twins[rows]], labels[rows])
        suspects += [
            Suspect(int(rows[at]), classes[own.answers[at]], float(own.doubts[at]))
            for at in np.flatnonzero(own.are_suspect)
        ]
    if is_left.any():
        second = _kept_opinions(examples_dir, store_dir, table, labels, len(classes))
        suspects += [
            Suspect(int(row), classes[second.answers[row]], float(second.doubts[row]))
            for row in np.flatnonzero(second.are_suspect & is_left)
        ]
    return sorted(suspects, key=lambda suspect: (-suspect.score, suspect.row))


def second_opinions(
    features: np.ndarray, labels: np.ndarray, classes: int, table: ImageTable
) -> Opinions:
    taught = in_sample(table.pictures)
    directions = MOST_DIRECTIONS if taught.all() else _DIRECTIONS_PAST_THE_SAMPLE
    # A rare class that the sample missed would be suspect as a whole.
    for rare in np.flatnonzero(np.bincount(labels, taught) < _FEWEST_TAUGHT_OF_A_CLASS):
        taught[np.flatnonzero(labels == rare)[:_FEWEST_TAUGHT_OF_A_CLASS]] = True
    logits = LOGITS_PER_SCORE * unseen_scores(
        features,
        labels,
        classes,
        pictures=table.pictures,
        groups=table.groups,
        taught=taught,
        most_directions=directions,
    )
    temperature = fit_temperature(logits[taught], labels[taught])
    return Opinions.of(softmax(logits / temperature, axis=1), labels)


def _kept_opinions(
    examples_dir: Path, store_dir: Path, table: ImageTable, labels: np.ndarray, classes: int
) -> Opinions:
    """The last data's are kept, so that a night with no change costs nothing."""
    shape = DataSummary.read(examples_dir).shape
    columns = table.ids, table.groups, labels
    key = digest(shape, are_embedded(shape), *(column.tolist() for column in columns))
    unreadable = OSError, EOFError, ValueError, KeyError, BadZipFile
    with suppress(*unreadable), (store_dir / _FILE).open("rb") as file, np.load(file) as kept:
        if kept["key"] == key:
            return Opinions(*(kept[field] for field in Opinions._fields))

    features = fixed_features(examples_dir, store_dir, np.arange(len(table))).values
    opinions = second_opinions(features, labels, classes, table)
    with replacing(store_dir / _FILE) as written:
        np.savez(written, key=key, **opinions._asdict())
    return opinions
