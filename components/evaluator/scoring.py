"""Scores what ships: an exported model, through its own signature, on the original files."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pixelgate.components.common.examples import (
    ENCODED,
    ID,
    LABEL,
    TEST,
    DataSummary,
    read_batches,
    split_files,
)
from pixelgate.components.common.progress import advance
from pixelgate.components.serving.model_info import TRAINED_ON_FILE
from pixelgate.components.serving.session import SessionModel


@dataclass(frozen=True)
class Scores:
    """A row for each test image."""

    labels: np.ndarray
    predictions: np.ndarray
    unseen: np.ndarray
    """False for a copy of an image that the model trained on. It never counts."""

    @property
    def correct(self) -> np.ndarray:
        return self.labels == self.predictions


def score(model_dir: Path, examples_dir: Path, task: str) -> Scores:
    data = DataSummary.read(examples_dir)
    ids: list[int] = []
    labels: list[bytes] = []
    predictions: list[bytes] = []
    with closing(SessionModel(model_dir)) as model:
        for batch in read_batches(
            split_files(examples_dir, TEST), [ID, LABEL, ENCODED], data.shape
        ):
            ids.extend(batch[ID])
            labels.extend(batch[LABEL])
            predictions.extend(model.predict(batch[ENCODED])["label"])
            advance(task, len(ids), data.size(TEST))
    unseen = ~np.isin(ids, np.load(model_dir / TRAINED_ON_FILE))
    return Scores(np.char.decode(labels, "utf-8"), np.char.decode(predictions, "utf-8"), unseen)
