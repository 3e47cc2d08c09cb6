"""Scores what ships: an exported model, through its own signature, on the original files."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pixelgate.components.artifacts import examples
from pixelgate.components.artifacts.examples import ENCODED, ID, LABEL, NAME, PIXELS, DataSummary
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import advance
from pixelgate.components.common.splits import TEST
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.images.bad_images import answer_each
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.warmup import warmup_files
from pixelgate.components.registry.versions import file_digests, graph_digest

_BATCH_PIXELS = 1 << 18


class Scorer:
    """Remembers each answer by the model's bytes and the file's, so that none is computed twice."""

    def __init__(self, examples_dir: Path, cache_dir: Path) -> None:
        self.data = DataSummary.read(examples_dir)
        self._files = examples.split_files(examples_dir, TEST)
        self._cache_dir = cache_dir
        self._used: set[Path] = set()
        self.names: list[str] = []
        self.labels: list[str] = []
        self._ids: list[int] = []
        self._keys: list[int] = []
        for batch in self._batches(ID, NAME, LABEL, ENCODED):
            self._ids.extend(batch[ID])
            self.names.extend(map(bytes.decode, batch[NAME]))
            self.labels.extend(map(bytes.decode, batch[LABEL]))
            self._keys.extend(map(_key, batch[ENCODED]))

    def score(
        self, model_dir: Path, task: str, *, may_refuse: bool = False
    ) -> tuple[Answers, np.ndarray]:
        """The model's answers to the test split, and its probabilities for the warm-up images.

        With `may_refuse`, images past the model's size limit are left out.
        """
        info = ModelInfo.read(model_dir)
        rows = np.flatnonzero(~np.isin(self._ids, np.load(model_dir / TRAINED_ON_FILE)))
        warmup = [*map(_key, warmup_files(info.shape))]

        path = self._cache_dir / f"{graph_digest(file_digests(model_dir))}.npz"
        self._used.add(path)
        known = _recall(path)
        if missing := {*warmup, *(self._keys[row] for row in rows)} - known.keys():
            for key, answer in self._ask(model_dir, info.shape, missing, task):
                if not isinstance(answer, UnreadableImageError):
                    known[key] = answer
                elif not may_refuse or key in warmup:
                    raise self._refusal(key, answer)
            rows = rows[[self._keys[row] in known for row in rows]]
        keys = [*warmup, *(self._keys[row] for row in rows)]
        probabilities = np.stack([known[key] for key in keys])
        if missing:
            with replacing(path) as file:
                np.savez(file, keys=np.array(keys, np.uint64), probabilities=probabilities)
        answers = Answers(info.classes, rows, probabilities[len(warmup) :])
        return answers, probabilities[: len(warmup)]

    def forget_other_models(self) -> None:
        for path in set(self._cache_dir.glob("[0-9a-f]" * 32 + ".npz")) - self._used:
            path.unlink(missing_ok=True)

    def pixels(self, rows: set[int]) -> Iterator[tuple[int, np.ndarray]]:
        images = (image for batch in self._batches(PIXELS) for image in batch[PIXELS])
        for row, image in enumerate(islice(images, max(rows, default=-1) + 1)):
            if row in rows:
                yield row, image

    def _ask(
        self, model_dir: Path, shape: ImageShape, keys: set[int], task: str
    ) -> Iterator[tuple[int, np.ndarray | UnreadableImageError]]:
        """The model's probabilities for the files that have these keys."""
        waiting = set(keys)
        size = int(np.clip(_BATCH_PIXELS // (shape.height * shape.width), 8, 256))
        test_files = (batch[ENCODED] for batch in self._batches(ENCODED))
        with closing(SessionModel(model_dir)) as model:
            for files in chain([warmup_files(shape)], test_files):
                fresh = iter(
                    {key: file for file in files if (key := _key(file)) in waiting}.items()
                )
                while batch := dict(islice(fresh, size)):
                    answers = answer_each(
                        lambda part: [*model.predict(part)["probabilities"]], [*batch.values()]
                    )
                    yield from zip(batch, answers, strict=True)
                    waiting.difference_update(batch)
                    advance(task, len(keys) - len(waiting), len(keys))

    def _refusal(self, key: int, cause: UnreadableImageError) -> InputError:
        name = self.names[self._keys.index(key)] if key in self._keys else "its warm-up"
        return InputError(f"The model refuses {name}: {cause}. See export.max_megapixels.")

    def _batches(self, *keys: str) -> Iterator[dict[str, Any]]:
        return examples.read_batches(self._files, keys, self.data.shape)


def _key(file: bytes) -> int:
    return int.from_bytes(hashlib.sha256(file).digest()[:8], "little")


def _recall(path: Path) -> dict[int, np.ndarray]:
    with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile), np.load(path) as file:
        return dict(zip(file["keys"].tolist(), file["probabilities"], strict=True))
    return {}
