"""Shows a model the images, and keeps what triage needs to know of each."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.digests import bytes_digest
from pixelgate.components.common.progress import advance
from pixelgate.components.common.threads import map_ahead
from pixelgate.components.images.appearance import measure_appearance
from pixelgate.components.images.bad_images import answer_each, unreadable
from pixelgate.components.images.decoder import Decoder
from pixelgate.components.images.files import Read
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS, UnreadableImageError
from pixelgate.components.model.baseline import CONFIDENCE, DISTANCE
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.serving.batching import BATCHES_AT_ONCE, batches, transcoded
from pixelgate.components.serving.triage.picks import doubts_of

_BATCH_PIXELS = 1 << 19


class Sighting(NamedTuple):
    path: str
    digest: str
    """Of the file, which a server's sample may replace at any time."""
    answer: int
    """The position of its likeliest class."""
    doubt: float
    measures: dict[str, float]
    """Those that a Baseline has."""
    embedding: np.ndarray
    pixel_hash: int
    thumbnail: np.ndarray


@dataclass
class Survey:
    sightings: list[Sighting] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each file that could not be read, and why."""


def take_survey(model_dir: Path, images: Iterable[Read], total: int | None = None) -> Survey:
    """`total` is the number of images, if it is known."""
    info, survey = ModelInfo.read(model_dir), Survey()
    shape = info.shape
    size = int(np.clip(_BATCH_PIXELS // (shape.height * shape.width), 1, 256))
    with closing(SessionModel(model_dir)) as model:
        surveyor = _Surveyor(model, Decoder(shape, GRAPH_MEGAPIXELS, info.pixel_range))
        for part in map_ahead(surveyor.survey, batches(images, size), BATCHES_AT_ONCE):
            survey.sightings += part.sightings
            survey.skipped += part.skipped
            if total:
                advance("Triage", min(len(survey.sightings) + len(survey.skipped), total), total)
    return survey


class _Surveyor:
    """It decodes outside the model, since the pixels tell of copies and of appearance."""

    def __init__(self, model: SessionModel, decoder: Decoder) -> None:
        self._session, self._score = model.session, model.score
        decode = tf.function(decoder.decode, autograph=False)
        self._decode_files = decode.get_concrete_function(tf.TensorSpec([None], tf.string))

    def survey(self, batch: list[Read]) -> Survey:
        files = [transcoded(file) for _, file in batch]
        readable = [file for file in files if isinstance(file, bytes)]
        decoded = iter(answer_each(self._decode, readable))
        found, skipped = [], []
        for (path, original), file in zip(batch, files, strict=True):
            pixels = next(decoded) if isinstance(file, bytes) else file
            if isinstance(pixels, UnreadableImageError):
                skipped.append((path, str(pixels)))
            elif isinstance(original, bytes):
                found.append((path, bytes_digest(original), pixels))
        return Survey(self._sight(*zip(*found, strict=True)) if found else [], skipped)

    def _decode(self, files: Sequence[bytes]) -> list[np.ndarray]:
        try:
            pixels, _ = self._decode_files(tf.constant(files))
        except tf.errors.InvalidArgumentError as error:
            raise unreadable(error.message) from None
        except UnicodeDecodeError:  # The op's complaint quoted the file's bytes.
            raise unreadable("") from None
        return list(pixels.numpy())

    def _sight(
        self, paths: Sequence[str], digests: Sequence[str], images: Sequence[np.ndarray]
    ) -> list[Sighting]:
        pixels = np.stack(images)
        probabilities, distances, embeddings = self._session.run(
            self._score.outputs, {self._score.inputs[0]: pixels}
        )
        doubts = doubts_of(probabilities)
        measures = measure_appearance(pixels) | {
            CONFIDENCE: probabilities.max(1),
            DISTANCE: distances,
        }
        embeddings = tf.math.l2_normalize(embeddings, 1).numpy().astype(np.float16)
        looks = Looks.of(pixels)
        return [
            Sighting(
                path=paths[row],
                digest=digests[row],
                answer=int(probabilities[row].argmax()),
                doubt=float(doubts[row]),
                measures={name: float(values[row]) for name, values in measures.items()},
                embedding=embeddings[row],
                pixel_hash=int(looks.pixel_hashes[row]),
                thumbnail=looks.thumbnails[row],
            )
            for row in range(len(pixels))
        ]
