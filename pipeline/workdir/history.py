"""The record of recent runs: a folder each, with its report."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.files import replacing
from pixelgate.components.registry.versions import served_version

RUN_FILE = "run.json"


class RunRecord(BaseModel):
    finished: AwareDatetime = Field(default_factory=lambda: datetime.now(timezone.utc))
    outcome: Literal["pushed", "rejected", "unchanged", "failed"]
    reason: str
    version: int | None
    """What was served after the run."""
    accuracy: float | None = None

    @classmethod
    def of_failure(cls, cause: str, serving_dir: Path) -> "RunRecord":
        served = served_version(serving_dir)
        return cls(outcome="failed", reason=cause, version=served.number if served else None)

    def write(self, folder: Path) -> None:
        with replacing(folder / RUN_FILE) as file:
            file.write(self.model_dump_json(indent=1).encode())


def cause_of(error: BaseException) -> str:
    """Why a run failed, for its record and its alert."""
    if isinstance(error, KeyboardInterrupt):  # Also a scheduler's SIGTERM.
        return "It was stopped."
    kind = "" if isinstance(error, PixelgateError) else f"{type(error).__name__}: "
    # A file's name need not be UTF-8, and JSON must be.
    return f"{kind}{error}"[:500].encode(errors="backslashreplace").decode()


def recent_runs(reports_dir: Path) -> list[tuple[Path, RunRecord]]:
    """Each run's folder and record, newest first."""
    return sorted(_read_all(reports_dir), key=lambda run: run[1].finished, reverse=True)


def _read_all(reports_dir: Path) -> Iterator[tuple[Path, RunRecord]]:
    for path in reports_dir.glob(f"*/{RUN_FILE}"):
        with suppress(FileNotFoundError, ValidationError):  # Just deleted, or not ours.
            yield path.parent, RunRecord.model_validate_json(path.read_bytes())
