"""The size and channels that a model takes its images at."""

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
