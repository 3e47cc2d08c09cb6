"""What a model says of an image, however it was asked. Needs no TensorFlow."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Outputs = Mapping[str, Sequence[Any]]
"""The outputs of a signature by name, each with an item for each image."""


class Answer(NamedTuple):
    label: str
    confidence: float
    probabilities: dict[str, float]
    """By class name, in the model's order."""
    unfamiliar: bool | None
    """None from a model that lacks this output."""


def read_answers(outputs: Outputs, classes: Sequence[str]) -> list[Answer]:
    """`outputs` are those of `serving_default`, with the labels as text."""
    unfamiliar = outputs.get("unfamiliar", [None] * len(outputs["label"]))
    rows = zip(
        outputs["label"], outputs["confidence"], outputs["probabilities"], unfamiliar, strict=True
    )
    return [
        Answer(label, confidence, dict(zip(classes, probabilities, strict=True)), flag)
        for label, confidence, probabilities, flag in rows
    ]
