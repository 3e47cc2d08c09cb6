"""What every source boils down to: labelled ranges of bytes in files."""

import math
import os
import re
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from pixelgate.components.common.splits import TEST, TRAIN, VALIDATION
from pixelgate.components.common.wording import count
from pixelgate.components.images.files import read_file
from pixelgate.components.images.formats import UnreadableImageError

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "trainval"], TRAIN),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev", "eval"], VALIDATION),
    **dict.fromkeys(["test", "testing", "t10k"], TEST),
}
_OF_A_SPLIT = re.compile("(set|list|data|images)$")


class Place(NamedTuple):
    """Where an image's bytes are."""

    path: str
    span: tuple[int, int] | None = None
    """Offset and length, where the file holds many images."""
    shape: tuple[int, ...] | None = None
    """Height, width and channels, where the bytes are bare pixels."""
    problem: str = ""
    """Why there is nothing to read."""
    key: bytes = b""
    """The file's key in the decode cache, where that is known without reading it."""


class Item(NamedTuple):
    name: str
    label: str
    split: str | None
    """As the user gave it."""
    place: Place
    group: str = ""


@dataclass
class Listing:
    layout: str
    """How the source was understood, such as "class folders"."""
    items: list[Item] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)
    """The labels files that it was read from."""

    @property
    def classes(self) -> set[str]:
        return {item.label for item in self.items} - {""}

    def note_unused(self, names: Collection[str], why: str) -> None:
        if names:
            images = count(len(names), "image")
            self.findings.append(f"Not used, {why}: {images}, such as {min(names)}.")


class Source(Protocol):
    def files(self) -> list[str]:
        """Every file that the listing and its images depend on. Runs every time, so it is quick."""

    def read(self, scratch: Path) -> Listing:
        """Images that are not files of their own get packed into files under `scratch`."""


class Pack:
    """Many images in one file, where any Beam worker finds them."""

    def __init__(self, scratch: Path) -> None:
        self._path = str(scratch_file(scratch))
        self._size = 0

    def __enter__(self) -> "Pack":
        self._file = Path(self._path).open("wb")
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def add(self, data: bytes) -> Place:
        offset, self._size = self._size, self._size + self._file.write(data)
        return Place(self._path, (offset, len(data)))

    def add_pixels(self, data: bytes, shape: tuple[int, ...]) -> list[Place]:
        start, self._size = self._size, self._size + self._file.write(data)
        length = math.prod(shape)
        return [Place(self._path, (at, length), shape) for at in range(start, self._size, length)]


def scratch_file(scratch: Path) -> Path:
    """A new name of our own making: no name from the data is ever written to."""
    return scratch / uuid.uuid4().hex


def read_places(places: Iterable[Place]) -> Iterator[bytes | UnreadableImageError]:
    open_path = None
    with ExitStack() as stack:
        for path, span, _, problem, _ in places:
            if problem:
                yield UnreadableImageError(problem)
            elif span:
                if path != open_path:
                    stack.close()
                    open_path, descriptor = path, os.open(path, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
                yield os.pread(descriptor, span[1], span[0])
            else:
                try:
                    yield read_file(path)
                except UnreadableImageError as error:
                    yield error


def kept_apart(names: dict[str, str]) -> dict[str, str]:
    """Two classes with one name, such as ImageNet's cranes, must not become one."""
    uses = Counter(names.values())
    return {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in names.items()}


def split_in(name: str) -> str | None:
    """The split that a name such as `seg_train`, `testset` or `val2017.csv` speaks of."""
    words = re.findall("t10k|[A-Z]?[a-z]+|[A-Z]+", name)
    splits = {SPLIT_NAMES.get(_OF_A_SPLIT.sub("", word.lower())) for word in words} - {None}
    return splits.pop() if len(splits) == 1 else None


def split_of_file(name: str) -> str | None:
    """From the file's own name or, failing that, from its folder's."""
    folder, _, file = name.rpartition("/")
    return split_in(file) or SPLIT_NAMES.get(folder.rpartition("/")[2].lower())


def split_by_folders(items: list[Item]) -> list[Item]:
    """Images in `train/` and `test/` have a split, though what labels them gives none."""
    if any(item.split for item in items):
        return items
    parts = {folder: folder.split("/") for folder in set(map(_folder, items))}
    paths = [names for folder, names in parts.items() if folder]
    shared = len(os.path.commonprefix(paths))  # noqa: RUF071 (of lists, so by whole names)
    splits = {
        folder: next(filter(None, map(split_in, names[shared:])), None)
        for folder, names in parts.items()
    }
    trained = {item.label for item in items if splits[_folder(item)] == TRAIN}
    if len(trained) < 2 or set(splits.values()) <= {TRAIN, None}:
        return items  # Such a folder is a class, or the only split.
    return [item._replace(split=splits[_folder(item)]) for item in items]


def _folder(item: Item) -> str:
    return "" if item.place.problem else item.name.rpartition("/")[0]
