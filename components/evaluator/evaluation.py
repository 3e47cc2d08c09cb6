"""What the Evaluator found, readable without TensorFlow."""

from pathlib import Path

from pydantic import BaseModel

_FILE = "evaluation.json"


class Evaluation(BaseModel):
    blessed: bool
    reason: str
    accuracy: float
    test_images: int
    served_version: int | None
    served_accuracy: float | None

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(self.model_dump_json(indent=1).encode())

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        return cls.model_validate_json((folder / _FILE).read_bytes())

    @staticmethod
    def report(folder: Path) -> Path:
        return folder / _FILE
