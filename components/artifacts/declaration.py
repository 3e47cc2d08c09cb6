"""A step's name and outputs, for the code that must know them without importing TFX."""

from typing import NamedTuple


class Step(NamedTuple):
    name: str
    """Of its component's class, and of its node in the pipeline."""
    outputs: dict[str, str]
    """The name of each output's type among TFX's standard artifacts."""
