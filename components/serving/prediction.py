"""The client's answer for one file."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.answers import Answer

_DIGITS = 7  # Past that, a float32 is noise.


class _FourValues(NamedTuple):
    path: str
    label: str | None = None
    confidence: float | None = None
    error: str | None = None


class Prediction(_FourValues):
    """A label and a confidence or, for a file that cannot be read, an error.

    It unpacks into those four values. The rest is reached by name.
    """

    probabilities: Mapping[str, float] = MappingProxyType({})
    """Of every class, by name, likeliest first."""
    unfamiliar: bool | None = None
    """True if the image is unlike those that the model learnt from: do not trust `label`.
    None with an error, and from a version that lacks this output."""

    @classmethod
    def of(cls, path: str, answer: Answer | UnreadableImageError) -> "Prediction":
        if isinstance(answer, UnreadableImageError):
            return cls(path, error=str(answer))
        prediction = cls(path, answer.label, round(answer.confidence, _DIGITS))
        ranked = sorted(answer.probabilities.items(), key=lambda pair: -pair[1])
        prediction.probabilities = {name: round(value, _DIGITS) for name, value in ranked}
        prediction.unfamiliar = answer.unfamiliar
        return prediction

    def top(self, count: int) -> list[tuple[str, float]]:
        """The likeliest classes, each with its probability."""
        return list(self.probabilities.items())[:count]
