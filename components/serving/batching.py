"""Gets files ready for a model: in batches of bounded size, and in formats that it reads."""

from collections.abc import Iterable, Iterator

from pixelgate.components.images.files import Read
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.images.transcode import transcode

BATCHES_AT_ONCE = 3

_BATCH_BYTES = 16_000_000


def batches(images: Iterable[Read], size: int) -> Iterator[list[Read]]:
    batch: list[Read] = []
    total = 0
    for path, file in images:
        batch.append((path, file))
        total += len(file) if isinstance(file, bytes) else 0
        if len(batch) >= size or total >= _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def transcoded(file: bytes | UnreadableImageError) -> bytes | UnreadableImageError:
    try:
        return transcode(file) if isinstance(file, bytes) else file
    except UnreadableImageError as error:
        return error
