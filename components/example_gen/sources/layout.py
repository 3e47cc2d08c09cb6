"""Decides what a path holds: a folder or an archive, a labels file, or a file of many images."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import (
    cifar,
    class_names,
    folders,
    idx,
    zip_names,
)
from pixelgate.components.example_gen.sources.doubts import BY_FOLDERS, AmbiguousError
from pixelgate.components.example_gen.sources.item import Listing, Source, split_in
from pixelgate.components.example_gen.sources.labelling import label_images, refuse_rivals
from pixelgate.components.example_gen.sources.packed import is_packed, may_be_packed, read_packed
from pixelgate.components.example_gen.sources.paths import with_groups
from pixelgate.components.example_gen.sources.tables import name_lists, sidecars
from pixelgate.components.example_gen.sources.tables.discovery import (
    find_tables,
    is_named_as_labels,
)
from pixelgate.components.example_gen.sources.tables.finder import LABELS_FOLDERS, Index
from pixelgate.components.example_gen.sources.tables.reading import is_table
from pixelgate.components.example_gen.sources.tables.row_numbers import refuse_numbers_of_rows
from pixelgate.components.example_gen.sources.tables.table import Table, combine, read_tables
from pixelgate.components.example_gen.sources.tree import Archive, Folder, Tree
from pixelgate.components.images.archives import is_archive

_SHARD = re.compile(r"(?i)\d\.(tar|tar\.gz|tgz)$")
_PREVIEWS = 3
_AS_A_TABLE = "To label or split image files, list them in a CSV."


def recognise(path: Path, options: ImageOptions) -> Source:
    if path.is_dir():
        return FolderSource(Folder(path, _is_data_file, options))
    if is_archive(path):
        return ArchiveSource(path, options)
    if is_packed(path.name, path):
        return FileSource(path, options)
    if is_table(path.name):
        return LabelsSource(path, options)
    raise InputError(
        f"{path} is not a kind of data that pixelgate reads: a folder, a .zip or .tar file, a "
        "labels file (CSV, text, .xlsx, JSON, XML, Parquet), .npz, .mat, IDX, CIFAR batches or "
        "TFRecords."
    )


def root_of_names(data: str, on_disk: Path) -> str:
    """The folder or archive that the images' names are relative to. `data` may be a URL."""
    if on_disk.is_dir() or is_archive(on_disk):
        return data
    folder = posixpath.dirname(data)
    is_apart = is_table(on_disk.name) and on_disk.parent.name.lower() in LABELS_FOLDERS
    return posixpath.dirname(folder) if is_apart else folder


@dataclass
class FolderSource:
    folder: Folder

    def files(self) -> list[str]:
        contents, root = self.folder.contents, self.folder.root
        paths = [place.path or str(root / name) for name, place in contents.images.items()]
        if any(map(is_table, contents.data_files)) and self._images:
            paths += _paths(self._images)  # A labels file may name images elsewhere.
        shards = [str(root / name) for name in self._shards]
        return [*map(str, contents.data_files.values()), *shards, *paths]

    def read(self, scratch: Path) -> Listing:
        folder = self.folder
        if self._shards:
            shards = Archive(folder.root, _is_data_file, folder.options, scratch, self._shards)
            return _read_images(shards) or _read_packed(shards, scratch)
        return self._images or _read_packed(folder, scratch)

    @cached_property
    def _images(self) -> Listing | None:
        return None if self._shards else _read_images(self.folder)

    @cached_property
    def _shards(self) -> list[str]:
        """Numbered tar files, unless their images have been unpacked beside them."""
        contents = self.folder.contents
        shards = [name for name in contents.others if _SHARD.search(name)]
        has_more = len(contents.images) > _PREVIEWS or any(map(may_be_packed, contents.data_files))
        return [] if has_more else shards


@dataclass
class ArchiveSource:
    path: Path
    options: ImageOptions

    def files(self) -> list[str]:
        return [str(self.path)]

    def read(self, scratch: Path) -> Listing:
        archive = Archive(self.path, _is_data_file, self.options, scratch)
        listing = _read_images(archive) or _read_packed(archive, scratch)
        if not self.options.zip_encoding:
            misses_images = any(item.place.problem == "no such image" for item in listing.items)
            zip_names.refuse_garbled(self.path, None if misses_images else listing.classes)
        return listing


@dataclass
class LabelsSource:
    path: Path
    options: ImageOptions

    def files(self) -> list[str]:
        lists = _class_lists_beside(self.path, self.options).values()
        return list(dict.fromkeys([str(self.path), *map(str, lists), *_paths(self._listing)]))

    def read(self, scratch: Path) -> Listing:
        return self._listing

    @cached_property
    def _listing(self) -> Listing:
        root = self.path.parent
        if root.name.lower() in LABELS_FOLDERS:
            root = root.parent
        index = Index(Folder(root, _is_data_file, self.options))
        sheets = list(read_tables(index, str(self.path.relative_to(root)), self.path))
        tables = [sheet for sheet in sheets if isinstance(sheet, Table)]
        for error in sheets:  # A workbook's other sheets may hold anything.
            if isinstance(error, AmbiguousError if tables else InputError):
                raise error
        refuse_numbers_of_rows(tables, lambda: find_tables(index.tree).tables)
        listing = combine([table for table in tables if table.may_have_labels] or tables)
        refuse_rivals([table for table in tables if table.has_labels], root)
        listing.findings += self._about_other_splits(listing)
        listing.tables = {self.path.name}
        files = _class_lists_beside(self.path, self.options) | {self.path.name: self.path}
        return _finished(listing, files, self.options)

    def _about_other_splits(self, listing: Listing) -> list[str]:
        known = {None, *(item.split for item in listing.items)}
        beside = sorted(filter(is_table, (path.name for path in self.path.parent.glob("*"))))
        others = [name for name in beside if len(known) < 3 and split_in(name) not in known]
        advice = "To read every split's file, give their folder as the data."
        return [f"Not read: {listed(others)}. {advice}"] if others else []


@dataclass
class FileSource:
    path: Path
    options: ImageOptions

    def files(self) -> list[str]:
        lists = _class_lists_beside(self.path, self.options)
        return list(map(str, (self._parts() | lists).values()))

    def read(self, scratch: Path) -> Listing:
        listing = read_packed(self.path, self._parts(), scratch, self.options)
        return _finished(listing, _class_lists_beside(self.path, self.options), self.options)

    def _parts(self) -> dict[str, Path]:
        """The file, and those beside it that hold its labels or class names."""
        name = self.path.name
        return {name: self.path} | {
            other.name: other
            for other in sorted(self.path.parent.glob("*"))
            if idx.belong_together(name, other.name) or cifar.belong_together(name, other.name)
        }


def _read_images(tree: Tree) -> Listing | None:
    """None if the data is not in image files: there may still be a preview beside it."""
    contents = tree.contents
    has_packed = bool(_packed_files(tree))
    if not contents.images and (has_packed or not any(map(is_table, contents.data_files))):
        return None
    try:
        listing = label_images(tree)
    except InputError as error:
        if has_packed and not isinstance(error, AmbiguousError):
            return None
        raise
    if has_packed and len(listing.classes) < 2:
        return None
    _account_for_packed(tree, listing)
    masks = contents.masks.keys() - {item.name for item in listing.items}
    listing.note_unused(masks, "as they are masks or thumbnails of other images")
    return _finished(listing, contents.data_files, tree.options)


def _account_for_packed(tree: Tree, listing: Listing) -> None:
    """Arrays beside image files may hold their labels or their split."""
    names = [name for name in _packed_files(tree) if is_named_as_labels(name)]
    labels = [name for name in names if re.search("(?i)label|anno", Path(name).name)]
    if labels and listing.layout == folders.LAYOUT and not tree.options.labels:
        raise AmbiguousError(
            f"{tree.root}/{labels[0]} is not read. {_AS_A_TABLE}",
            {BY_FOLDERS: f"If the classes are the folders {listed(sorted(listing.classes))}"},
        )
    if names:
        listing.findings.append(f"Not used beside image files: {listed(names)}. {_AS_A_TABLE}")


def _read_packed(tree: Tree, scratch: Path) -> Listing:
    if not (files := _packed_files(tree)):
        raise tree.lack_of_images()
    try:
        listing = read_packed(tree.root, files, scratch, tree.options)
    except InputError as error:
        if len(tree.contents.images) <= _PREVIEWS or isinstance(error, AmbiguousError):
            raise
        raise InputError(
            f"{error} The image files in {tree.root} have no classes either. {_AS_A_TABLE}"
        ) from None
    return _finished(listing, tree.contents.data_files, tree.options)


def _packed_files(tree: Tree) -> dict[str, Path]:
    files = tree.contents.data_files.items()
    return {name: path for name, path in files if tree.takes(name) and is_packed(name, path)}


def _finished(listing: Listing, files: dict[str, Path], options: ImageOptions) -> Listing:
    """With the names of numbered classes, and the groups that the paths give."""
    class_names.name_classes(listing, files, options)
    listing.items = with_groups(listing.items, options.group_pattern)
    return listing


def _class_lists_beside(path: Path, options: ImageOptions) -> dict[str, Path]:
    above = path.parent.parent.glob("*") if path.parent.name.lower() in LABELS_FOLDERS else []
    beside = [*sorted(above), *sorted(path.parent.glob("*"))]
    return {p.name: p for p in beside if name_lists.may_list(p.name, options) and p.is_file()}


def _is_data_file(name: str) -> bool:
    return is_table(name) or may_be_packed(name) or name.endswith((*sidecars.SUFFIXES, ".names"))


def _paths(listing: Listing) -> list[str]:
    return [item.place.path for item in listing.items if item.place.path]
