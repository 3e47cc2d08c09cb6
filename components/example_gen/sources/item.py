"""What every source boils down to: labelled ranges of bytes in files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from pixelgate.components.serving.image_files import read_file

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


class Item(NamedTuple):
    name: str
    label: str
    split: str | None
    """As the user gave it."""
    path: str
    span: tuple[int, int] | None = None
    """Offset and length, where the file holds many images."""

    def read(self) -> bytes:
        if self.span is None:
            return read_file(self.path)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            return os.pread(descriptor, self.span[1], self.span[0])
        finally:
            os.close(descriptor)


class Source(Protocol):
    def fingerprint(self) -> str:
        """Changes whenever an image, a label or a split does. Runs every time, so it is quick."""

    def items(self, scratch: Path) -> Iterable[Item]:
        """Images that are not files of their own get packed into files under `scratch`."""


def pack(images: Iterable[tuple[str, str, str | None, bytes]], path: Path) -> Iterator[Item]:
    """Writes (name, label, split, image file) into one file, where any Beam worker finds them."""
    offset = 0
    with path.open("wb") as file:
        for name, label, split, data in images:
            yield Item(name, label, split, file.name, (offset, file.write(data)))
            offset += len(data)
