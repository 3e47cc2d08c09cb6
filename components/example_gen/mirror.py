"""A copy on disk of the data in a bucket, kept up to date by fetching only what has changed."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pydantic import TypeAdapter

from pixelgate.components.common.buckets import Bucket, MissingError, Stored, is_uri
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.files import replacing
from pixelgate.components.common.progress import advance, log
from pixelgate.components.common.threads import map_ahead
from pixelgate.components.common.wording import count
from pixelgate.components.example_gen.sources import cifar, idx, npz, svhn, tfrecords
from pixelgate.components.example_gen.sources.tables import name_lists
from pixelgate.components.example_gen.sources.tables.finder import LABELS_FOLDERS
from pixelgate.components.images.archives import is_archive
from pixelgate.components.images.formats import is_visible, named_as_image, named_as_unsupported

_AT_ONCE = 16
_LISTINGS = 3
"""Someone may be moving objects while we fetch them."""


class _Object(NamedTuple):
    folder: Bucket
    name: str
    stored: Stored


class _Copy(NamedTuple):
    tag: str
    size: int
    modified_ns: int

    @classmethod
    def of(cls, file: Path, tag: str) -> "_Copy":
        status = file.stat()
        return cls(tag, status.st_size, status.st_mtime_ns)


_INDEX = TypeAdapter(dict[str, _Copy])


def on_disk(data: str, cache_dir: str | Path | None) -> str:
    """Where `fetch` leaves the data. Any that is not in a bucket stays where it is."""
    return str(_Mirror(cache_dir).files / Bucket.parse(data).path) if is_uri(data) else data


def fetch(data: str, cache_dir: str | Path | None) -> str:
    """Makes the copy equal to what is in the bucket, or raises. Returns `on_disk`."""
    if is_uri(data):
        mirror, source = _Mirror(cache_dir), Bucket.parse(data)
        for listings_left in reversed(range(_LISTINGS)):
            objects = _by_file_name(_objects_of(source))
            try:
                mirror.update(objects)
                break
            except MissingError:
                if not listings_left:
                    raise
            except OSError as error:
                raise PixelgateError(
                    f"Cannot keep a copy of {source} in {error.filename}: {error.strerror}."
                ) from error
    return on_disk(data, cache_dir)


def _objects_of(source: Bucket) -> list[_Object]:
    """A folder's objects; or a file, with the labels or the images that go with it."""
    try:
        listing = source.listing()
    except MissingError:
        raise InputError(f"There is no data at {source}: no such bucket.") from None
    if not listing:
        raise InputError(f"There is no data at {source}: no such file or folder.")
    if "" not in listing:
        return [_Object(source, name, stored) for name, stored in listing.items()]

    file = Path(source.path)
    folder = source._replace(path=str(file.parent))
    objects = [_Object(folder, file.name, listing[""])]
    if is_archive(file):
        return objects
    if any(kind.recognises(file.name) for kind in (idx, cifar, npz, svhn, tfrecords)):
        return objects + [
            _Object(folder, name, stored)
            for name, stored in folder.listing().items()
            if name != file.name and _may_go_with_arrays(file.name, name)
        ]
    if file.parent.name.lower() in LABELS_FOLDERS and file.parent.parent.name:
        folder = source._replace(path=str(file.parent.parent))
    own_name = str(file.relative_to(folder.path))
    return objects + [
        _Object(folder, name, stored)
        for name, stored in folder.listing().items()
        if name != own_name and _may_go_with_labels(name)
    ]


def _may_go_with_arrays(own_name: str, name: str) -> bool:
    is_a_part = idx.belong_together(own_name, name) or cifar.belong_together(own_name, name)
    return is_a_part or ("/" not in name and name_lists.is_named_as_list(name))


def _may_go_with_labels(name: str) -> bool:
    is_an_image = named_as_image(name) or named_as_unsupported(name) or not Path(name).suffix
    return is_an_image or name_lists.is_named_as_list(name)


def _by_file_name(objects: list[_Object]) -> dict[str, _Object]:
    """A key is any text, so not every set of keys can be a folder."""
    files: dict[str, _Object] = {}
    for each in objects:
        parts = PurePosixPath(f"./{each.name}").parts
        name = "/".join([each.folder.path, *parts])
        if ".." in parts or name in files:
            raise InputError(f"{each.folder.child(each.name)} cannot be a file's path. Rename it.")
        if all(map(is_visible, parts)):
            files[name] = each
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    for name in folders & files.keys():
        clash = files.pop(name)
        if clash.stored.size:  # An empty one is how some tools mark a folder.
            raise InputError(f"{clash.folder.child(clash.name)} is both a file and a folder.")
    return files


class _Mirror:
    def __init__(self, cache_dir: str | Path | None) -> None:
        if not cache_dir:
            raise InputError("ExampleGen needs a cache_dir, to keep its copy of a bucket in.")
        self._root = Path(cache_dir, "mirror")
        self._index_file = self._root / "index.json"
        self.files = self._root / "files"

    def update(self, objects: dict[str, _Object]) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)  # The bucket may be private.
        before = self._read_index()
        index = {
            name: before[name]
            for name, each in objects.items()
            if self._is_current(name, each.stored, before.get(name))
        }
        self._delete_all_but(index)
        stale = [(name, each) for name, each in objects.items() if name not in index]
        try:
            for done, (name, copy) in enumerate(map_ahead(self._download, stale, _AT_ONCE), 1):
                index[name] = copy
                advance("Fetching", done, len(stale))
        finally:  # What came before a failure need not come again.
            if index != before:
                with replacing(self._index_file) as file:
                    file.write(_INDEX.dump_json(index))
        log.info("Fetched %s of %s.", f"{len(stale):,}", count(len(objects), "file"))

    def _read_index(self) -> dict[str, _Copy]:
        try:
            return _INDEX.validate_json(self._index_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def _is_current(self, name: str, stored: Stored, copy: _Copy | None) -> bool:
        try:
            return copy is not None and copy == _Copy.of(self.files / name, stored.tag)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _delete_all_but(self, kept: dict[str, _Copy]) -> None:
        for folder, _, names in os.walk(self.files, topdown=False):
            for file in (Path(folder, name) for name in names):
                if str(file.relative_to(self.files)) not in kept:
                    file.unlink()
            with suppress(OSError):  # An empty folder would pass for a class without images.
                Path(folder).rmdir()

    def _download(self, task: tuple[str, _Object]) -> tuple[str, _Copy]:
        """Not through a temporary name: a file counts only once the index has it."""
        name, each = task
        file = self.files / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()  # So that the disk's complaint is not taken for the store's.
        each.folder.download(each.name, file)
        copy = _Copy.of(file, each.stored.tag)
        if copy.size != each.stored.size:
            raise MissingError(f"{each.folder.child(each.name)} changed while it was fetched.")
        return name, copy
