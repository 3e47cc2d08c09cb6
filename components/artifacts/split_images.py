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
    """Ordered by content, so that training does not depend on how the files were named."""

    def __init__(
        self, examples_dir: Path, split: str, classes: Sequence[str], spill_dir: Path | None = None
    ) -> None:
        """Holds the pixels in memory or, given `spill_dir`, in an unnamed file there."""
        summary = DataSummary.read(examples_dir)
        size = summary.size(split)
        self.shape = summary.shape
        self._file = spill_dir and tempfile.TemporaryFile(dir=spill_dir)  # noqa: SIM115
        self._pixels = np.empty((0 if self._file else size, *self.shape), np.uint8)

        positions = {name.encode(): position for position, name in enumerate(classes)}
        ids, labels = np.empty(size, np.int64), np.empty(size, np.int32)
        start = 0
        files = split_files(examples_dir, split)
        for batch in read_batches(files, [ID, LABEL, PIXELS], self.shape):
            rows = slice(start, start := start + len(batch[ID]))
            ids[rows], labels[rows] = batch[ID], [positions[label] for label in batch[LABEL]]
            if self._file:
                self._file.write(batch[PIXELS])
                self._file.flush()
            else:
                self._pixels[rows] = batch[PIXELS]
        self._rows = np.lexsort((labels, ids))
        self.ids, self.labels = ids[self._rows], labels[self._rows]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, indices: np.ndarray) -> np.ndarray:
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
