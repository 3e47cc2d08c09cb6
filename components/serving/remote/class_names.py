"""The names of a served model's classes, which its `probabilities` come without."""

import time
from collections.abc import Callable

from pixelgate.components.model.answers import Outputs

_FRESH_SECONDS = 1


class ClassNames:
    """The server may change versions between any two requests, and the classes with them."""

    def __init__(self, ask: Callable[[], list[str]]) -> None:
        self._ask = ask
        self._names: list[str] = []
        self._asked_at = 0.0

    def of(self, outputs: Outputs) -> list[str] | None:
        """None if the server now has other classes than those that it gave `outputs` with."""
        names = self._names
        if time.monotonic() - self._asked_at > _FRESH_SECONDS or not _fit(names, outputs):
            names = self._ask()
            self._names, self._asked_at = names, time.monotonic()
        return names if _fit(names, outputs) else None


def _fit(names: list[str], outputs: Outputs) -> bool:
    return all(
        len(row) == len(names) and label in names and row[names.index(label)] == max(row)
        for label, row in zip(outputs["label"], outputs["probabilities"], strict=True)
    )
