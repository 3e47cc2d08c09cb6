"""Classifies image files with a published model, behind a server or in this process."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.threads import map_ahead
from pixelgate.components.images.bad_images import answer_each
from pixelgate.components.images.files import Read, read_file, read_images
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.transcode import transcode
from pixelgate.components.model.answers import Answer
from pixelgate.components.registry.versions import list_versions
from pixelgate.components.serving.batching import BATCHES_AT_ONCE, batches, transcoded
from pixelgate.components.serving.options import BATCH_SIZE, TIMEOUT_SECONDS
from pixelgate.components.serving.prediction import Prediction


class _Model(Protocol):
    def answer(self, files: Sequence[bytes]) -> list[Answer]: ...
    def close(self) -> None: ...


class Client:
    """Comes from `Client.connect` or `Client.load`. Threads may share one."""

    def __init__(self, model: _Model) -> None:
        self._model = model

    @classmethod
    def connect(
        cls, server: str, name: str | None = None, *, timeout: float = TIMEOUT_SECONDS
    ) -> "Client":
        """Uses the model `name` (default `classifier`) of TensorFlow Serving or `pixelgate serve`.

        `server` is HOST:PORT, of either port, or the URL of the REST API. Each request may take
        `timeout` seconds. TensorFlow is not imported.
        """
        from pixelgate.components.serving.remote.model import RemoteModel

        return cls(RemoteModel(server, name, timeout, BATCHES_AT_ONCE))

    @classmethod
    def load(cls, folder: str | Path) -> "Client":
        """Loads a version's folder or, of a folder of versions, the highest that works."""
        from pixelgate.components.model.session import SessionModel

        folder = Path(folder).expanduser()
        oldest, *newer = [version.path for version in list_versions(folder)] or [folder]
        for model_dir in reversed(newer):
            try:
                return cls(SessionModel.working(model_dir))
            except PixelgateError as error:
                log.warning("Trying the version before. %s", error)
        return cls(SessionModel.working(oldest))

    def predict(
        self, paths: str | Path | Iterable[str | Path], *, batch_size: int = BATCH_SIZE
    ) -> Iterator[Prediction]:
        """A prediction for each image in files, folders and archives, in order, as they come."""
        images = read_images([paths] if isinstance(paths, str | os.PathLike) else paths)
        for answered in map_ahead(self._predict, batches(images, batch_size), BATCHES_AT_ONCE):
            yield from answered

    def classify(self, image: bytes | str | Path) -> Prediction:
        """One image, given as a file's content or its path. Raises InputError if it is bad."""
        path = "" if isinstance(image, bytes) else str(image)
        try:
            file = transcode(image if isinstance(image, bytes) else read_file(image))
            return Prediction.of(path, *self._model.answer([file]))
        except UnreadableImageError as error:
            raise InputError(f"Cannot classify {path or 'the image'}: {error}.") from None

    def close(self) -> None:
        self._model.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _predict(self, batch: list[Read]) -> list[Prediction]:
        predictions = []
        # Batched anew, since a HEIC photo is ten times larger as a PNG.
        for part in batches(((path, transcoded(file)) for path, file in batch), len(batch)):
            files = [file for _, file in part if isinstance(file, bytes)]
            answers = iter(answer_each(self._model.answer, files))
            for path, file in part:
                answer = next(answers) if isinstance(file, bytes) else file
                predictions.append(Prediction.of(path, answer))
        return predictions
