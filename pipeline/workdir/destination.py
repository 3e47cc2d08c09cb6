"""What a workdir remembers of `publish.to`, since `rollback` reads no configuration."""

from pydantic import BaseModel

from pixelgate.components.common.buckets import StoreError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.permissions import hand_over
from pixelgate.components.common.progress import log
from pixelgate.components.registry.copies import copy_versions, destination
from pixelgate.components.registry.versions import Version, releases
from pixelgate.pipeline.workdir.layout import Workdir


class _Record(BaseModel):
    to: str
    copied: int = 0
    """The newest version that is known to be whole there."""


def set_destination(workdir: Workdir, to: str | None) -> None:
    before = _read(workdir)
    if to and not (before and before.to == to):
        _write(workdir, _Record(to=to))
    elif before and not to:
        log.warning("publish.to is not set, so nothing more is copied to %s.", before.to)
        workdir.destination.unlink()


def uncopied_version(workdir: Workdir) -> Version | None:
    """The newest version, if there is a destination that it has yet to reach."""
    record, newest = _read(workdir), max(releases(workdir.serving), default=None)
    return newest if record and newest and newest.number != record.copied else None


def copy_to_destination(workdir: Workdir) -> None:
    """Brings the destination up to date, if there is one."""
    if not (record := _read(workdir)):
        return
    newest = max(releases(workdir.serving), default=None)
    try:
        copied = copy_versions(workdir.serving, record.to)
    except StoreError as error:
        if not (waiting := uncopied_version(workdir)):
            raise
        raise StoreError(
            f"Version {waiting.number} is in the workdir, but servers that follow {record.to} "
            f"may not have it yet. {error} The same command, or the next run, finishes the copy."
        ) from error
    for number in copied:
        log.info("Copied version %d to %s.", number, destination(record.to, workdir.name))
    if newest and newest.number != record.copied:
        _write(workdir, _Record(to=record.to, copied=newest.number))


def _read(workdir: Workdir) -> _Record | None:
    path = workdir.destination
    return _Record.model_validate_json(path.read_bytes()) if path.exists() else None


def _write(workdir: Workdir, record: _Record) -> None:
    with replacing(workdir.destination) as file:
        file.write(record.model_dump_json().encode())
    hand_over(workdir.destination, workdir.root)
