"""Whether it is safe to continue from the served model, and not train from the start.

A network keeps what it has learnt. So all of that must still be true, and none of it held out.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.model.info import TRAINED_ON_FILE, Growth, ModelInfo
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import Version
from pixelgate.components.trainer.job import TrainerSettings

# These three count from the last training from the start. A continued network gains about two
# thirds as much from new images as a fresh one, and the limit on growth keeps that gap small.
_MOST_GROWTH = 0.25
_MOST_CONTINUATIONS = 12
_MOST_DELETED = 10

_MOST_DELETED_OF_CLASS = 0.05


@dataclass
class Continuation:
    """A training that would continue `version`, on the images in `examples_dir`."""

    version: Version
    info: ModelInfo
    settings: TrainerSettings
    examples_dir: Path

    def obstacle(self) -> str | None:
        """Why it must not happen, as a clause. None if it may."""
        ledger = Ledger.of_version(self.settings.ledger_dir, self.version)
        if ledger is None or not self.version.is_intact():
            return f"version {self.version.number} has no ledger, or its files have changed"
        return self._other_task() or self._to_unlearn(_training(ledger.table)) or self._outgrown()

    @cached_property
    def new_ids(self) -> np.ndarray:
        return np.setdiff1d(_training(self._today).ids, self._trained_on)

    @property
    def growth(self) -> Growth:
        before = self.info.growth
        return Growth(
            continuations=before.continuations + 1,
            added_images=before.added_images + len(self.new_ids),
        )

    @cached_property
    def _today(self) -> ImageTable:
        return ImageTable.read(self.examples_dir)

    @cached_property
    def _trained_on(self) -> np.ndarray:
        return np.load(self.version.path / TRAINED_ON_FILE)

    def _other_task(self) -> str | None:
        data, info = DataSummary.read(self.examples_dir), self.info
        if not info.history:
            return "the served network is a frozen one"
        if self.settings.recipe != info.recipe:
            return "the options have changed"
        choice = self.settings.choice
        if choice and choice.basis and choice != info.choice:
            return "the Tuner has chosen anew"  # It has done that training already.
        if set(data.counts[TRAIN]) != set(info.classes):
            return "the classes have changed"
        if (data.shape, data.pixel_range) != (info.shape, info.pixel_range):
            return "the images' shape or pixel range has changed"
        return None

    def _to_unlearn(self, learnt: ImageTable) -> str | None:
        """`learnt` is the served version's training split."""
        today, training = self._today, _training(self._today)
        gone = np.setdiff1d(self._trained_on, training.ids)  # Its ancestors' images too.
        lost = learnt.take(_rows_missing_from(training, learnt))
        twins = today.rows_of(lost)
        found = twins != NOWHERE
        still_here = today.take(twins[found])

        if relabelled := np.count_nonzero(still_here.labels != lost.labels[found]):
            return f"the labels of {count(relabelled, 'training image')} have changed"
        if np.isin(gone, today.ids).any() or (still_here.splits != TRAIN).any():
            return "images that the served model trained on are now held out"
        if np.isin(np.setdiff1d(self._trained_on, learnt.ids), training.ids).any():
            return "deleted images have come back, perhaps with other labels"
        sizes, deleted = Counter(learnt.labels), Counter(lost.labels[~found])
        thins_a_class = any(deleted[name] > _MOST_DELETED_OF_CLASS * sizes[name] for name in sizes)
        if len(gone) > _MOST_DELETED or thins_a_class:
            return f"the served model would remember {count(len(gone), 'deleted image')}"
        return None

    def _outgrown(self) -> str | None:
        growth = self.growth
        at_start = len(self._trained_on) - self.info.growth.added_images
        if growth.added_images > _MOST_GROWTH * at_start:
            return f"the data has grown by {growth.added_images / at_start:.0%} since the last time"
        if growth.continuations > _MOST_CONTINUATIONS:
            return f"{_MOST_CONTINUATIONS} versions in a row have continued another"
        return None


def _training(table: ImageTable) -> ImageTable:
    return table.take(np.flatnonzero(table.splits == TRAIN))


def _rows_missing_from(now: ImageTable, before: ImageTable) -> np.ndarray:
    """The rows of `before` that `now` does not have under the same label."""
    kept = set(zip(now.ids.tolist(), now.labels, strict=True))
    pairs = zip(before.ids.tolist(), before.labels, strict=True)
    return np.flatnonzero([pair not in kept for pair in pairs])
