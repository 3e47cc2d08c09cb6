"""What a model was made from, as its user sees it: the data, and the options that they set."""

from typing import Any

from pydantic import BaseModel


class Origin(BaseModel):
    """Unlike a model's id, it stays the same through an upgrade and a new automatic setting."""

    data: list[str]
    """Fingerprints, any of which identifies the data."""
    options: dict[str, Any]
    """By dotted key."""
    includes_automatic: bool = False
    """For a model that did not record which of its settings the user chose."""

    def repeats(self, earlier: "Origin") -> bool:
        if set(self.data).isdisjoint(earlier.data):
            return False
        if earlier.includes_automatic:
            shared = self.options.keys() & earlier.options.keys()
            return all(self.options[key] == earlier.options[key] for key in shared)
        return self.options == earlier.options
