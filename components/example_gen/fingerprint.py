"""Tells TFX whether the data has changed, and reads only the files that may have."""

import os
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field

from pixelgate.components.common.digests import digest, file_digest
from pixelgate.components.common.files import replacing

_LEDGER_FILE = "files.json"
# A file written this shortly before it was read can change again within one tick of its clock.
_CLOCK_TICK_NS = 2_000_000_000


class Ledger(BaseModel):
    salt: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """Dropping the ledger disowns every result that was cached under its fingerprints."""
    read_at: int = 0
    files: dict[str, tuple[int, str, str]] = {}
    """By path: when it last changed, the rest of its status, and its content's digest."""


def fingerprint(paths: Sequence[str], cache_dir: Path | None) -> str:
    """Covers the paths and their contents. Without a cache, any touch of a file changes it."""
    if cache_dir is None:
        return digest([(path, _status(path)) for path in paths])
    before, read_at = _read(cache_dir), time.time_ns()
    files, stale = {}, False
    for path in dict.fromkeys(paths):
        status, known = _status(path), before.files.get(_key(path))
        if not known or known[:2] != status or status[0] > before.read_at - _CLOCK_TICK_NS:
            known, stale = (*status, _content(path)), True
        files[_key(path)] = known
    if stale or len(files) != len(before.files) or not before.read_at:
        ledger = Ledger.model_construct(salt=before.salt, read_at=read_at, files=files)
        with replacing(cache_dir / _LEDGER_FILE) as file:
            file.write(ledger.model_dump_json().encode())
    return digest(before.salt, list(files), [content for _, _, content in files.values()])


def disown_if_changed(paths: Sequence[str], cache_dir: Path) -> None:
    """Call after reading the data: what was read may not be what the fingerprint stands for."""
    expected = {path: known[:2] for path, known in _read(cache_dir).files.items()}
    if expected != {_key(path): _status(path) for path in paths}:
        (cache_dir / _LEDGER_FILE).unlink(missing_ok=True)


def _read(cache_dir: Path) -> Ledger:
    try:
        return Ledger.model_validate_json((cache_dir / _LEDGER_FILE).read_bytes())
    except (OSError, ValueError):
        return Ledger()


def _key(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _status(path: str) -> tuple[int, str]:
    """Goes by ctime too, which no copying tool can set back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Path costs more than the look)
    except OSError:
        return 0, "missing"
    return status.st_ctime_ns, f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _content(path: str) -> str:
    try:
        return file_digest(path)
    except OSError:
        return "unreadable"
