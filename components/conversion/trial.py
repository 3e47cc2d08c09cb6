"""Tries a converted model on the test images, beside the SavedModel that it came from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.artifacts import examples
from pixelgate.components.artifacts.examples import ID, LABEL, PIXELS, DataSummary
from pixelgate.components.common.progress import advance
from pixelgate.components.common.splits import TEST
from pixelgate.components.common.wording import count, points
from pixelgate.components.conversion.held_out import as_if_unseen
from pixelgate.components.conversion.source import Source
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS
from pixelgate.components.model.margin import automatic_margin
from pixelgate.components.model.warmup import warmup_pixels

Batch = tuple[np.ndarray, Sequence[bytes], Sequence[int]]
"""Pixels, their labels and their ids."""

_LARGEST_ROUNDING = 1e-3
_BATCH_PIXELS = 1 << 19


class Trial(NamedTuple):
    test_images: int
    accuracy: float | None
    original_accuracy: float | None
    """The SavedModel's."""
    agreement: float
    """The share of the images that the two give the same label."""
    largest_difference: float
    """In any probability."""

    def objection(self, int8: bool, margin: float | None) -> str | None:
        if not self.largest_difference <= (1 if int8 else _LARGEST_ROUNDING):  # Or it is NaN.
            return f"its probabilities are off by up to {self.largest_difference:.2g}"
        if self.accuracy is None or self.original_accuracy is None:
            return None
        margin = automatic_margin(self.original_accuracy) if margin is None else margin
        if round(self.original_accuracy - self.accuracy - margin, 12) > 0:
            return (
                f"it scores {self.accuracy:.2%} on {count(self.test_images, 'test image')} where "
                f"the SavedModel scores {self.original_accuracy:.2%}, and the margin is "
                f"{points(margin)}"
            )
        return None


def try_out(
    converted: Callable[[np.ndarray], np.ndarray], source: Source, examples_dir: Path | None
) -> Trial:
    """Without Examples, the two are compared only on the drawn images of the warm-up."""
    labels: list[bytes] = []
    ids: list[int] = []
    ours, originals = [], []
    drawn: list[Batch] = [(warmup_pixels(source.info.shape), [], [])]
    batches = _test_images(source, examples_dir) if examples_dir else drawn
    for pixels, their_labels, their_ids in batches:
        labels.extend(their_labels)
        ids.extend(their_ids)
        ours.append(converted(pixels))
        originals.append(source.probabilities(pixels))
    found, expected = np.concatenate(ours), np.concatenate(originals)
    largest_difference = float(np.abs(found - expected).max())
    if ids:
        expected, found = as_if_unseen(source, np.array(ids), expected, found)
    names = np.array([name.encode() for name in source.info.classes])

    def accuracy(probabilities: np.ndarray) -> float | None:
        return float(np.mean(names[probabilities.argmax(1)] == labels)) if labels else None

    return Trial(
        test_images=len(labels),
        accuracy=accuracy(found),
        original_accuracy=accuracy(expected),
        agreement=float(np.mean(found.argmax(1) == expected.argmax(1))),
        largest_difference=largest_difference,
    )


def _test_images(source: Source, folder: Path) -> Iterator[Batch]:
    """At the model's size, which for an old version need not be that of the Examples."""
    data, shape = DataSummary.read(folder), source.info.shape
    size, done = int(np.clip(_BATCH_PIXELS // (shape.height * shape.width), 1, 256)), 0
    for batch in examples.read_batches(
        examples.split_files(folder, TEST), [PIXELS, LABEL, ID], data.shape
    ):
        pixels = batch[PIXELS]
        if data.shape != shape:
            pixels = Decoder(shape, GRAPH_MEGAPIXELS).from_pixels(pixels).numpy()
        for start in range(0, len(pixels), size):
            rows = slice(start, start + size)
            yield pixels[rows], batch[LABEL][rows], batch[ID][rows]
        done += len(pixels)
        advance("Trying the file", done, data.size(TEST))
