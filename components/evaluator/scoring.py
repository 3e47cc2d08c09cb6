"""Scores what ships: an exported model, through its own signature, on the original files."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import ENCODED, read_rows
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE, firsts
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import advance
from pixelgate.components.common.splits import TEST
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.images.bad_images import answer_each
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.warmup import warmup_files
from pixelgate.components.registry.ledger import Ledger

_BATCH_PIXELS = 1 << 18


class Evidence:
    """The images that models are judged on: today's, and then the served version's test images
    that have been deleted since. A lost folder would otherwise take its evidence with it."""

    def __init__(self, examples_dir: Path, served: Ledger | None, names: Mapping[str, str]):
        """`names` has today's name for each served class that is still there."""
        self.today = self.table = ImageTable.read(examples_dir)
        self._sources = [(examples_dir, np.arange(len(self.today)))]
        if served and served.has_test_images:
            twins = served.table.rows_of(self.today)
            is_gone = ~np.isin(
                served.table.pictures, served.table.pictures[twins[twins != NOWHERE]]
            )
            is_wanted = (served.table.splits == TEST) & np.isin(served.table.labels, list(names))
            rows = np.flatnonzero(is_gone & is_wanted)
            gone = served.table.take(rows)
            gone.labels[:] = [names[label] for label in gone.labels]
            self.table = self.today.joined(gone)
            self._sources.append((served.folder, rows))

    def untrained_test_rows(self, model_dir: Path, ledger: Ledger | None = None) -> np.ndarray:
        """Of the test images, those of which the model has not trained on any copy."""
        table, trained_on = self.table, np.load(model_dir / TRAINED_ON_FILE)
        is_trained = np.isin(table.ids, trained_on)
        if ledger:  # The copy that it trained on may be gone.
            pictures = ledger.table.pictures
            twins = ledger.table.rows_of(table)
            trained = pictures[np.isin(ledger.table.ids, trained_on)]
            is_trained |= (twins != NOWHERE) & np.isin(pictures[twins], trained)
        is_fair = ~np.isin(table.pictures, table.pictures[is_trained])
        return np.flatnonzero(is_fair & (table.splits == TEST))

    def once_each(self, rows: np.ndarray) -> np.ndarray:
        """Of these rows, one for each picture under each of its labels."""
        labels = np.unique(self.table.labels[rows], return_inverse=True)[1]
        # By id, so that which copy counts does not depend on the files' names.
        order = np.argsort(self.table.ids[rows], kind="stable")
        return np.sort(rows[order][firsts(self.table.pictures[rows][order], labels[order])])

    def files(self, rows: np.ndarray) -> Iterator[bytes]:
        """The original files of these test rows, which are ascending."""
        start = 0
        for folder, own_rows in self._sources:
            inside = rows[(rows >= start) & (rows < start + len(own_rows))]
            for batch in read_rows(folder, [ENCODED], own_rows[inside - start]):
                yield from batch[ENCODED]
            start += len(own_rows)


class Scorer:
    """An exported model in a session, as TensorFlow Serving has it. It is loaded on first use."""

    def __init__(self, model_dir: Path, evidence: Evidence, task: str) -> None:
        self._model_dir, self._evidence, self._task = model_dir, evidence, task
        self._info = ModelInfo.read(model_dir)
        self._model: SessionModel | None = None

    def score(self, rows: np.ndarray, may_refuse: bool = False) -> Answers:
        """With `may_refuse`, images past the model's size limit are left out."""
        shape, answered = self._info.shape, {}
        size = int(np.clip(_BATCH_PIXELS // (shape.height * shape.width), 8, 256))
        waiting, done = zip(rows, self._evidence.files(rows), strict=True), 0
        while batch := dict(islice(waiting, size)):
            for row, answer in zip(
                batch, answer_each(self._probabilities, [*batch.values()]), strict=True
            ):
                if not isinstance(answer, UnreadableImageError):
                    answered[row] = answer
                elif not may_refuse:
                    name = self._evidence.table.names[row]
                    raise InputError(
                        f"The model refuses {name}: {answer}. See export.max_megapixels."
                    )
            done += len(batch)
            advance(self._task, done, len(rows))
        probabilities = np.array([*answered.values()], np.float32).reshape(
            -1, len(self._info.classes)
        )
        return Answers(self._info.classes, np.array([*answered], int), probabilities)

    def warmup_answers(self) -> list[list[float]]:
        try:
            return np.array(self._probabilities(warmup_files(self._info.shape))).tolist()
        except UnreadableImageError as error:
            raise InputError(
                f"The model refuses its warm-up: {error}. See export.max_megapixels."
            ) from None

    def close(self) -> None:
        if self._model:
            self._model.close()

    def _probabilities(self, files: Sequence[bytes]) -> list[np.ndarray]:
        if not self._model:
            # That takes seconds for a frozen network, whose graph is ours and is tested both ways.
            is_frozen = self._info.embeddings is not None
            self._model = SessionModel(self._model_dir, fully_optimized=not is_frozen)
        return [*self._model.predict(files)["probabilities"]]
