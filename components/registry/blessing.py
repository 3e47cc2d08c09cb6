"""What the Evaluator hands to the Pusher, inside the ModelBlessing artifact."""

from pathlib import Path

from pydantic import BaseModel

from pixelgate.components.model.card import ModelCard

_FILE = "blessing.json"
LEDGER_FOLDER = "ledger"
"""Beside it, the ledger that the model is to be published with."""


class Blessing(BaseModel):
    card: ModelCard
    served_version: int | None
    """What the model was judged against. The blessing holds only while that is served."""
    anchor: str
    """For the model's Release."""
    warmup_answers: list[list[float]]
    """The model's probabilities for the warm-up images."""

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(self.model_dump_json().encode())

    @classmethod
    def read(cls, folder: Path) -> "Blessing | None":
        """None if another Evaluator than ours wrote the artifact."""
        path = folder / _FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None
