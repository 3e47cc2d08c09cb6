"""Decides what a path holds: class folders, labels files, or files of many images."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import (
    cifar,
    folders,
    idx,
    labels,
    npz,
    svhn,
    tfrecords,
)
from pixelgate.components.example_gen.sources.item import Listing, Source
from pixelgate.components.example_gen.sources.tree import Archive, Folder, Tree
from pixelgate.components.images.archives import is_archive

_FORMATS = (idx, cifar, npz, svhn, tfrecords)
LABELS_FOLDERS = ("labels", "label", "annotations", "meta", "metadata", "splits")


def recognise(path: Path, options: ImageOptions) -> Source:
    if path.is_dir():
        return FolderSource(Folder(path, _is_data_file), options)
    if is_archive(path):
        return ArchiveSource(path, options)
    if labels.is_labels_file(path.name) or path.suffix.lower() == ".txt":
        return LabelsSource(path, options)
    if _is_data_file(path.name):
        return FileSource(path)
    raise InputError(
        f"{path} is not a kind of data that pixelgate reads: a folder, a .zip or .tar file, a "
        "labels file (CSV, TSV, JSON, JSON Lines), .npz, .mat, IDX, CIFAR batches or TFRecords."
    )


@dataclass
class FolderSource:
    folder: Folder
    options: ImageOptions

    def files(self) -> list[str]:
        contents = self.folder.contents
        paths = [
            place.path or str(self.folder.root / name) for name, place in contents.images.items()
        ]
        if any(map(labels.is_labels_file, contents.data_files)) and self._images:
            paths += _paths(self._images)  # A labels file may name images elsewhere.
        return [*map(str, contents.data_files.values()), *paths]

    def read(self, scratch: Path) -> Listing:
        return self._images or _read_data_files_of(self.folder, scratch)

    @cached_property
    def _images(self) -> Listing | None:
        return _read_images(self.folder, self.options)


@dataclass
class ArchiveSource:
    path: Path
    options: ImageOptions

    def files(self) -> list[str]:
        return [str(self.path)]

    def read(self, scratch: Path) -> Listing:
        archive = Archive(self.path, _is_data_file, scratch)
        return _read_images(archive, self.options) or _read_data_files_of(archive, scratch)


@dataclass
class LabelsSource:
    path: Path
    options: ImageOptions

    def files(self) -> list[str]:
        return [str(self.path), *_paths(self._listing)]

    def read(self, scratch: Path) -> Listing:
        return self._listing

    @cached_property
    def _listing(self) -> Listing:
        root = self.path.parent
        if root.name.lower() in LABELS_FOLDERS:
            root = root.parent
        name = str(self.path.relative_to(root))
        file = labels.read_file(Folder(root, _is_data_file), name, self.path, self.options)
        return labels.combine([file])


@dataclass
class FileSource:
    path: Path

    def files(self) -> list[str]:
        """The file, and those beside it that hold its labels or class names."""
        name = self.path.name
        return [str(self.path)] + [
            str(other)
            for other in sorted(self.path.parent.glob("*"))
            if idx.belong_together(name, other.name) or cifar.belong_together(name, other.name)
        ]

    def read(self, scratch: Path) -> Listing:
        files = {path.name: path for path in map(Path, self.files())}
        return read_data_files(self.path, files, scratch)


def read_data_files(root: Path, files: dict[str, Path], scratch: Path) -> Listing:
    kinds = {
        kind: found
        for kind in _FORMATS
        if (found := {name: files[name] for name in sorted(files) if kind.recognises(name)})
    }
    if not kinds:
        raise InputError(f"There are no images in {root}.")
    if len(kinds) > 1:
        first, second, *_ = map(min, kinds.values())
        raise InputError(f"{root} holds both {first} and {second}. Give one of them as the data.")
    ((kind, found),) = kinds.items()
    return kind.read(found, scratch)


def _read_data_files_of(tree: Tree, scratch: Path) -> Listing:
    return read_data_files(tree.root, tree.contents.data_files, scratch)


def _read_images(tree: Tree, options: ImageOptions) -> Listing | None:
    """None if the data is not in image files: there may still be a preview beside it."""
    by_folders, failure = None, None
    try:
        by_folders = folders.read(tree) if tree.contents.images else None
    except InputError as error:
        failure = error
    has_classes = by_folders and len({item.label for item in by_folders.items}) > 1
    has_data_files = not all(map(labels.is_labels_file, tree.contents.data_files))
    try:
        if by_labels := labels.discover(tree, by_folders if has_classes else None, options):
            return by_labels
    except InputError:
        if has_classes or not has_data_files:
            raise
    if has_data_files and not has_classes:
        return None
    if failure:
        raise failure
    return by_folders


def _is_data_file(name: str) -> bool:
    return labels.is_labels_file(name) or any(kind.recognises(name) for kind in _FORMATS)


def _paths(listing: Listing) -> list[str]:
    return [item.place.path for item in listing.items if item.place.path]
