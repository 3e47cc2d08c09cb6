"""Asks a published model about image files."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pixelgate.components.serving.image_files import read_file
from pixelgate.components.serving.isolate import answer_each
from pixelgate.components.serving.session import SessionModel
from pixelgate.components.serving.transcode import UnreadableImageError, transcode

_BATCH = 32


class Prediction(NamedTuple):
    label: str
    confidence: float


def predict_files(
    model_dir: Path, paths: Iterable[str]
) -> Iterator[tuple[str, Prediction | UnreadableImageError]]:
    """An answer for each path, in order. One bad file does not affect the others."""
    model = SessionModel(model_dir)

    def answer(files: Sequence[bytes]) -> list[Prediction]:
        outputs = model.predict(files)
        pairs = zip(outputs["label"], outputs["confidence"], strict=True)
        return [Prediction(label.decode(), float(confidence)) for label, confidence in pairs]

    remaining = iter(paths)
    while batch := list(islice(remaining, _BATCH)):
        files = list(map(_load, batch))
        answers = iter(answer_each(answer, [file for file in files if isinstance(file, bytes)]))
        for path, file in zip(batch, files, strict=True):
            yield path, next(answers) if isinstance(file, bytes) else file


def _load(path: str) -> bytes | UnreadableImageError:
    try:
        return transcode(read_file(path))
    except UnreadableImageError as error:
        return error
