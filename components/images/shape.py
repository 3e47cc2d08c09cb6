"""The size, channels and range of values that a model takes its images at."""

from typing import NamedTuple


class ImageShape(NamedTuple):
    height: int
    width: int
    channels: int

    @property
    def size(self) -> int:
        return self.height * self.width * self.channels

    @property
    def is_small(self) -> bool:
        """Such images keep their size, and get a network that learns from scratch."""
        return self.height * self.width <= 96 * 96

    def __str__(self) -> str:
        return f"{self.width}x{self.height} {'grey' if self.channels == 1 else 'colour'}"


class PixelRange(NamedTuple):
    """The values that become 0 and 255, in images of more than 8 bits."""

    black: float
    white: float

    def __str__(self) -> str:
        return f"{self.black:g} to {self.white:g}"
