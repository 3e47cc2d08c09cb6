"""What a model was made from, as its user sees it: the data, and the options that they set."""

from typing import Any

from pydantic import BaseModel


class Origin(BaseModel):
    """Unlike a model's id, it stays the same through an upgrade and a new automatic setting."""

    data: list[str]
    """Fingerprints, any of which identifies the data."""
    options: dict[str, Any]
    """By dotted key."""

    def repeats(self, earlier: "Origin") -> bool:
        return self.options == earlier.options and not set(self.data).isdisjoint(earlier.data)
