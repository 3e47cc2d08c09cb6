"""A split's pixels and labels, for reading in any order."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import (
    ID,
    LABEL,
    PIXELS,
    DataSummary,
    read_batches,
    split_files,
)


class Images:
    """One split's images, with their `ids` and their `labels` as positions in `classes`.

    They are ordered by content, so that training does not depend on how the files were named.
    """

    def __init__(
        self, examples_dir: Path, split: str, classes: Sequence[str], spill_dir: Path | None = None
    ) -> None:
        """Holds the pixels in memory or, given `spill_dir`, in an unnamed file there."""
        summary = DataSummary.read(examples_dir)
        size = summary.size(split)
        self.shape = summary.shape
        self._file = tempfile.TemporaryFile(dir=spill_dir) if spill_dir else None  # noqa: SIM115
        in_memory = 0 if self._file else size
        self._pixels = np.empty((in_memory, *self.shape), np.uint8)

        positions = {name.encode(): position for position, name in enumerate(classes)}
        ids, labels = np.empty(size, np.int64), np.empty(size, np.int32)
        start = 0
        files = split_files(examples_dir, split)
        for batch in read_batches(files, [ID, LABEL, PIXELS], self.shape):
            end = start + len(batch[ID])
            ids[start:end] = batch[ID]
            labels[start:end] = [positions[label] for label in batch[LABEL]]
            if self._file:
                self._file.write(batch[PIXELS])
                self._file.flush()
            else:
                self._pixels[start:end] = batch[PIXELS]
            start = end
        self._rows = np.lexsort((labels, ids))
        self.ids, self.labels = ids[self._rows], labels[self._rows]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_in_memory(self) -> bool:
        return self._file is None

    def take(self, indices: np.ndarray) -> np.ndarray:
        """The pixels of those images."""
        rows = self._rows[indices]
        if not self._file:
            return self._pixels[rows]
        # Read, not mapped: mapped pages would count against the process's memory.
        pixels = np.empty((len(rows), *self.shape), np.uint8)
        for image, row in zip(pixels, rows, strict=True):
            os.preadv(self._file.fileno(), [image.data], row * self.shape.size)
        return pixels

    def batches(self, indices: np.ndarray, size: int) -> Iterator[np.ndarray]:
        for start in range(0, len(indices), size):
            yield self.take(indices[start : start + size])
