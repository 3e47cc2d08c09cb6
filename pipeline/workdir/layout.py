"""Where everything lives under a workdir."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pixelgate.components.common.buckets import refuse_url
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.permissions import make_public, make_public_folder
from pixelgate.components.common.progress import log
from pixelgate.components.common.stored_formats import FORMAT, refuse_newer
from pixelgate.components.images.files import WORKDIR_MARKER
from pixelgate.components.registry.versions import releases, served_version


class Workdir:
    """One model's part of a workdir. Models of different names share nothing."""

    def __init__(self, root: Path, name: str) -> None:
        refuse_url("workdir", root)
        self.root, self.name = root.expanduser().resolve(), name
        self.serving = self.root / "serving" / name
        self.ledgers = self.root / "ledgers" / name
        self.destination = self.root / "destinations" / f"{name}.json"
        self.reports = self.root / "reports" / name
        self.tensorboard = self.root / "tensorboard" / name
        self.pipeline = self.root / "pipelines" / name
        self.artifacts = self.pipeline / "artifacts"
        self.metadata = self.pipeline / "metadata.sqlite"
        self.checkpoints = self.pipeline / "checkpoints"
        self.cache = self.pipeline / "cache"
        self.claims = self.pipeline / "claims"
        self.running = self.pipeline / "running"
        self.notes = self.pipeline / "notes"
        self.settled = self.pipeline / "settled.json"
        self.code = self.pipeline / "code"
        self.logs = self.pipeline / "logs"

    @classmethod
    def published(cls, root: Path, name: str | None = None) -> "Workdir":
        """The model called `name` or, without a name, the only one that is published."""
        refuse_url("workdir", root)
        folders = root.expanduser().glob("serving/*")
        names = sorted(path.name for path in folders if served_version(path))
        if not names:
            raise InputError(f"Nothing is published in {root}. Start with `pixelgate run`.")
        return cls._choose(root, name, names)

    @classmethod
    def used(cls, root: Path, name: str | None = None) -> "Workdir":
        """Like `published`, but a model counts from its first run, whatever came of it."""
        refuse_url("workdir", root)
        root = root.expanduser()
        folders = [*root.glob("serving/*"), *root.glob("pipelines/*")]
        names = sorted({path.name for path in folders if path.is_dir()})
        if not names:
            raise InputError(f"Nothing has run in {root}. Start with `pixelgate run`.")
        return cls._choose(root, name, names)

    @classmethod
    def _choose(cls, root: Path, name: str | None, names: list[str]) -> "Workdir":
        if name not in names and (name or len(names) > 1):
            raise InputError(f"{root} holds {', '.join(names)}. Choose one with --name.")
        workdir = cls(root, name or names[0])
        workdir.check_format()
        return workdir

    def check_format(self) -> None:
        marker = self.root / WORKDIR_MARKER
        if marker.exists():
            refuse_newer(marker.read_bytes(), self.root)
        releases(self.serving)  # Refuses a newer version, which may have been copied in.

    def create(self) -> None:
        self.check_format()
        try:
            make_public_folder(self.root)
            self.logs.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.logs).close()  # It may exist, and be read-only.
            marker, current = self.root / WORKDIR_MARKER, json.dumps({"format": FORMAT}).encode()
            if not marker.exists() or marker.read_bytes() != current:
                with replacing(marker) as file:
                    file.write(current)
            for path in filter(Path.exists, [marker, self.serving.parent, self.serving]):
                make_public(path)
        except OSError as error:
            raise InputError(
                f"Cannot write to the workdir {self.root}: {error.strerror}."
            ) from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Waits for any other run of this model. The lock dies with the process that holds it."""
        lock = FileLock(self.pipeline / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.warning("Another run is using %s; waiting for it to end.", self.root)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
