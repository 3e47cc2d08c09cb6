"""Checkpoints: one .npz file each, which ends in a checksum of all the rest."""

import io
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import log
from pixelgate.components.common.stored_formats import FORMAT, upgraded
from pixelgate.components.model.info import HistoryRow

_ARRAY_LISTS = ("weights", "training_state", "best_weights")
_CHECKSUM_BYTES = 4


class Position(BaseModel):
    """Where the loop stands."""

    format: int = FORMAT
    """The format of the whole checkpoint. Every format keeps this field and the checksum."""
    step: int = 0
    history: list[HistoryRow] = []
    best_row: int | None = None
    # Sums over the steps since the last row of history.
    loss: float = 0
    accuracy: float = 0
    seconds: float = 0


@dataclass
class Checkpoint:
    """All that a training needs to carry on as if it had never stopped."""

    classes: list[str]
    trained_on: np.ndarray
    weights: list[np.ndarray]
    training_state: list[np.ndarray] = field(default_factory=list)
    best_weights: list[np.ndarray] = field(default_factory=list)
    position: Position = field(default_factory=Position)

    def to_bytes(self) -> bytes:
        arrays = {
            f"{name}/{index}": array
            for name in _ARRAY_LISTS
            for index, array in enumerate(getattr(self, name))
        }
        file = io.BytesIO()
        position = np.bytes_(self.position.model_dump_json().encode())
        np.savez(
            file, classes=self.classes, trained_on=self.trained_on, position=position, **arrays
        )
        file.write(_checksum(file.getvalue()))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, source: object = "the checkpoint") -> "Checkpoint":
        # A zip's own checksums leave out its index, where damage can hide whole arrays.
        if data[-_CHECKSUM_BYTES:] != _checksum(data[:-_CHECKSUM_BYTES]):
            raise ValueError("its checksum is wrong")
        with np.load(io.BytesIO(data)) as file:
            position = upgraded(file["position"].item(), "checkpoint", source)

            def arrays(name: str) -> list[np.ndarray]:
                return [file[key] for key in file if key.startswith(f"{name}/")]

            return cls(
                classes=file["classes"].tolist(),
                trained_on=file["trained_on"],
                position=Position.model_validate_json(position),
                weights=arrays("weights"),
                training_state=arrays("training_state"),
                best_weights=arrays("best_weights"),
            )


@dataclass
class CheckpointFolder:
    """The newest `keep` checkpoints of one training."""

    path: Path
    keep: int

    def save(self, checkpoint: Checkpoint) -> None:
        with replacing(self.path / f"step-{checkpoint.position.step:09d}.npz") as file:
            file.write(checkpoint.to_bytes())
        for old in self._newest_first()[self.keep :]:
            old.unlink()
        for left_by_a_kill in self.path.glob(".*.partial"):
            left_by_a_kill.unlink()

    def newest(self) -> Checkpoint | None:
        for path in self._newest_first():
            try:
                return Checkpoint.from_bytes(path.read_bytes(), path)
            except (OSError, ValueError) as error:
                log.warning("The checkpoint %s is damaged (%s); falling back.", path, error)
                # Left in place, it would push the good ones out of those that are kept.
                path.rename(path.with_suffix(".damaged"))
        return None

    def _newest_first(self) -> list[Path]:
        return sorted(self.path.glob("step-*.npz"), reverse=True)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little")
