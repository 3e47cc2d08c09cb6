"""Copies of the published versions, in a bucket or in another folder, for servers elsewhere.

Only the files that a release lists are copied. Nothing whole is ever replaced or deleted there.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pixelgate.components.common.buckets import Bucket, StoreError, is_uri
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.permissions import make_public_folder
from pixelgate.components.common.progress import log
from pixelgate.components.registry.publish import STAGING, clear_staging, commit, serving_lock
from pixelgate.components.registry.versions import (
    RELEASE_FILE,
    Version,
    file_names,
    list_versions,
    releases,
)

GRAPH_FILE = "saved_model.pb"
"""A server cannot load a version without it, so in a bucket it comes last."""


class FolderDestination:
    def __init__(self, base: Path) -> None:
        self._base = base

    def __str__(self) -> str:
        return str(self._base)

    def versions(self) -> dict[int, set[str]]:
        with self._explaining_errors():
            return {each.number: set(file_names(each.path)) for each in list_versions(self._base)}

    def read(self, number: int, name: str) -> bytes:
        with self._explaining_errors():
            return (self._base / str(number) / name).read_bytes()

    def add(self, version: Version, names: list[str]) -> None:
        with self._explaining_errors():
            make_public_folder(self._base)
            clear_staging(self._base)
            with tempfile.TemporaryDirectory(prefix=STAGING, dir=self._base) as staging:
                staged, final = Path(staging, "model"), self._base / str(version.number)
                for name in names:
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(version.path / name, staged / name)
                if final.exists():  # Our own copy, which has lost files.
                    final.rename(Path(staging, "damaged"))
                commit(staged, final)

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"Cannot write to {self}: {error.strerror}.") from error


class BucketDestination:
    def __init__(self, base: Bucket) -> None:
        self._base = base

    def __str__(self) -> str:
        return str(self._base)

    def versions(self) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {}
        for path in self._base.listing():
            number, _, name = path.partition("/")
            if number.isdecimal() and name:
                found.setdefault(int(number), set()).add(name)
        return found

    def read(self, number: int, name: str) -> bytes:
        return self._base.read(f"{number}/{name}")

    def add(self, version: Version, names: list[str]) -> None:
        """A bucket has no rename. The slow part goes on under a name that servers ignore."""
        staging = f"{STAGING}{version.number}"
        # The release comes first, since it shows whose an unfinished copy is.
        names = sorted(names, key=lambda name: (name == GRAPH_FILE, name != RELEASE_FILE))
        for name in names:
            self._base.upload(version.path / name, f"{staging}/{name}")
        for name in names:
            self._base.copy(f"{staging}/{name}", f"{version.number}/{name}")
        try:
            for name in self._base.listing():
                if name.startswith(STAGING):
                    self._base.delete(name)
        except StoreError as error:
            log.warning("Version %d is copied, but not tidied up after. %s", version.number, error)


Destination = FolderDestination | BucketDestination


def destination(to: str, name: str) -> Destination:
    """`to` holds a folder for each model, as the workdir's `serving` does."""
    if is_uri(to):
        return BucketDestination(Bucket.parse(to).child(name))
    return FolderDestination(Path(to, name))


def copy_versions(serving_dir: Path, to: str) -> list[int]:
    """Copies the kept versions that are not whole in `to`, and returns their numbers.

    The newest goes first, so that a server never takes up a model that was rolled back since.
    """
    target, copied = destination(to, serving_dir.name), []
    with serving_lock(serving_dir):
        there, published = target.versions(), releases(serving_dir)
        newest = max(published, default=None)
        _refuse_a_later_stranger(target, there, newest)
        for version, release in published.items():
            names, present = [*release.files, RELEASE_FILE], there.get(version.number, set())
            if present.issuperset(names) or (present and not _is_copy(version, target, present)):
                continue
            if version.is_intact():
                target.add(version, names)
                copied.append(version.number)
            elif version == newest:
                raise StoreError(f"Version {version.number} has changed since it was published.")
    return copied


def _refuse_a_later_stranger(
    target: Destination, there: dict[int, set[str]], newest: Version | None
) -> None:
    """A server follows the highest number, so another's version would hide ours for good."""
    if not there:
        return
    highest = max(there)
    if newest and highest < newest.number:
        return
    if newest and highest == newest.number and _is_copy(newest, target, there[highest]):
        return
    raise InputError(
        f"publish.to: {target} holds a version {highest} that this workdir did not publish. "
        "Use the workdir that did, or choose another place."
    )


def _is_copy(version: Version, target: Destination, present: set[str]) -> bool:
    release = (version.path / RELEASE_FILE).read_bytes()
    return RELEASE_FILE in present and target.read(version.number, RELEASE_FILE) == release
