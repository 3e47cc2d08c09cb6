"""One bad image fails its whole batch in TensorFlow. This finds it, and answers the rest."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from pixelgate.components.images.formats import DAMAGED, UnreadableImageError

Answer = TypeVar("Answer")


def answer_each(
    answer_batch: Callable[[Sequence[bytes]], Sequence[Answer]], files: Sequence[bytes]
) -> list[Answer | UnreadableImageError]:
    """Halves a batch that raises UnreadableImageError until the files at fault stand alone."""
    try:
        return list(answer_batch(files)) if files else []
    except UnreadableImageError as error:
        if len(files) == 1:
            return [error]
    half = len(files) // 2
    return answer_each(answer_batch, files[:half]) + answer_each(answer_batch, files[half:])


def unreadable(graph_error: str) -> UnreadableImageError:
    """Picks the cause out of the message of an error that the decoder raised."""
    assertion = re.search(r"assertion failed: \[(.*?)\]", graph_error)
    return UnreadableImageError(assertion[1] if assertion else DAMAGED)
