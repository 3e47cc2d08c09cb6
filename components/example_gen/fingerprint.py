"""Tells TFX whether the data has changed, and reads only the files that may have."""

import os
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from pixelgate.components.common.digests import digest, file_digest
from pixelgate.components.common.files import replacing
from pixelgate.components.example_gen import mirror
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.example_gen.sources.item import Place

_STAMPS_FILE = "files.json"
_UNREADABLE = "unreadable"
# A file written this shortly before it was read can change again within one tick of its clock.
_CLOCK_TICK_NS = 2_000_000_000
_WORTH_A_THREAD_BYTES = 100_000

Entry = tuple[int, str, str]
"""When a file last changed, the rest of its status, and its content's digest."""


class Status(NamedTuple):
    changed_at: int
    rest: str
    size: int = 0

    def entry(self, content: str) -> Entry:
        return self.changed_at, self.rest, content


class Stamps(BaseModel):
    """The cache's record of each file as it was last read."""

    salt: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """Dropping the record disowns every result that was cached under its fingerprints."""
    read_at: int = 0
    files: dict[str, Entry] = {}
    """By path."""

    def vouched_digest(self, path: str, status: Status) -> str:
        """Empty if the file may have changed since it was read."""
        changed_at, rest, content = self.files.get(_key(path), (0, "", ""))
        same = (changed_at, rest) == (status.changed_at, status.rest)
        return content if same and changed_at <= self.read_at - _CLOCK_TICK_NS else ""


def source_stamp(data: str, options: ImageOptions, cache_dir: Path | None) -> str:
    """Changes when any file of the source does. One in a bucket is fetched first."""
    return fingerprint(open_source(mirror.fetch(data, cache_dir), options).files(), cache_dir)


def fingerprint(paths: Sequence[str], cache_dir: Path | None) -> str:
    """Covers the paths and their contents. Without a cache, any touch of a file changes it."""
    if cache_dir is None:
        return digest([(path, _status(path)) for path in paths])
    before, read_at = _read(cache_dir), time.time_ns()
    statuses = {path: _status(path) for path in paths}
    contents = {path: before.vouched_digest(path, status) for path, status in statuses.items()}
    stale = [path for path, content in contents.items() if not content]
    contents |= _contents({path: statuses[path].size for path in stale})
    files = {_key(path): status.entry(contents[path]) for path, status in statuses.items()}
    if stale or len(files) != len(before.files) or not before.read_at:
        stamps = Stamps.model_construct(salt=before.salt, read_at=read_at, files=files)
        with replacing(cache_dir / _STAMPS_FILE) as file:
            file.write(stamps.model_dump_json().encode())
    return digest(before.salt, list(files), [content for _, _, content in files.values()])


def with_known_keys(places: Sequence[Place], cache_dir: Path) -> Iterator[Place]:
    """Gives a file that is as the fingerprint found it its key, so that it need not be read."""
    stamps = _read(cache_dir)
    for place in places:
        content = ""
        # Another user may lack the right to read it, though nothing about the file has changed.
        if not (place.span or place.problem) and os.access(place.path, os.R_OK):
            content = stamps.vouched_digest(place.path, _status(place.path))
        yield place if content in ("", _UNREADABLE) else place._replace(key=bytes.fromhex(content))


def disown_if_changed(paths: Sequence[str], cache_dir: Path) -> None:
    """Call after reading the data: what was read may not be what the fingerprint stands for."""
    expected = {path: (at, rest, "") for path, (at, rest, _) in _read(cache_dir).files.items()}
    if expected != {_key(path): _status(path).entry("") for path in paths}:
        (cache_dir / _STAMPS_FILE).unlink(missing_ok=True)


def _read(cache_dir: Path) -> Stamps:
    try:
        return Stamps.model_validate_json((cache_dir / _STAMPS_FILE).read_bytes())
    except (OSError, ValueError):
        return Stamps()


def _key(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _status(path: str) -> Status:
    """Goes by ctime too, which no copying tool can set back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (Path costs more than the look)
    except OSError:
        return Status(0, "missing")
    rest = f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"
    return Status(status.st_ctime_ns, rest, status.st_size)


def _contents(sizes: dict[str, int]) -> dict[str, str]:
    """Threads would only slow the small files down."""
    large = [path for path, size in sizes.items() if size >= _WORTH_A_THREAD_BYTES]
    with ThreadPoolExecutor() as threads:
        done = dict(zip(large, threads.map(_content, large), strict=True))
    return {path: done.get(path) or _content(path) for path in sizes}


def _content(path: str) -> str:
    try:
        return file_digest(path)
    except OSError:
        return _UNREADABLE
