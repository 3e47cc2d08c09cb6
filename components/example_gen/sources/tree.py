"""A folder or an archive, as the images and the data files in it, by their relative names."""

import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pixelgate.components.example_gen.sources.item import Pack, Place, scratch_file
from pixelgate.components.images.archives import members
from pixelgate.components.images.files import find_files, holds_image
from pixelgate.components.images.formats import (
    UnreadableImageError,
    is_image,
    named_as_image,
    named_as_unsupported,
)

IsDataFile = Callable[[str], bool]


@dataclass
class Contents:
    images: dict[str, Place] = field(default_factory=dict)
    data_files: dict[str, Path] = field(default_factory=dict)
    """Labels files, arrays and the like."""

    def add_unsupported(self, names: list[str]) -> None:
        """They count as unreadable, unless a readable twin is beside them, as with RAW and JPEG."""
        stems = {posixpath.splitext(name)[0] for name in self.images} if names else set()
        for name in sorted(names):
            stem, suffix = posixpath.splitext(name)
            if stem not in stems:
                problem = f"{suffix} files are not read; convert it to JPEG or PNG"
                self.images[name] = Place("", problem=problem)


@dataclass
class Folder:
    root: Path
    is_data_file: IsDataFile

    @cached_property
    def contents(self) -> Contents:
        contents, prefix = Contents(), len(os.path.join(self.root, ""))  # noqa: PTH118
        unsupported = []
        for path in find_files(self.root):
            name = path[prefix:]
            if not named_as_image(name) and self.is_data_file(name):
                contents.data_files[name] = Path(path)
            elif holds_image(path):
                contents.images[name] = Place(path)
            elif named_as_unsupported(name):
                unsupported.append(name)
        contents.add_unsupported(unsupported)
        return contents

    def lookup(self, name: str) -> Place | None:
        """Needs no search, and may lead out of the folder."""
        path = os.path.join(self.root, name)  # noqa: PTH118 (Path costs more than the look)
        return Place(path) if os.path.isfile(path) else None  # noqa: PTH113


class Archive:
    def __init__(self, root: Path, is_data_file: IsDataFile, scratch: Path) -> None:
        self.root, self.contents = root, Contents()
        images, unsupported = {}, []
        with Pack(scratch) as pack:
            for member in members(root):
                if is_image(member.name, member.head):
                    try:
                        images[member.name] = pack.add(member.read_image())
                    except UnreadableImageError as error:
                        images[member.name] = Place("", problem=str(error))
                elif is_data_file(member.name) and not member.is_link:
                    path = self.contents.data_files[member.name] = scratch_file(scratch)
                    with path.open("wb") as file:
                        file.write(member.head)
                        file.writelines(member.rest)
                elif named_as_unsupported(member.name):
                    unsupported.append(member.name)
        # In the order of a walk through the same files as a folder.
        self.contents.images = dict(sorted(images.items(), key=lambda pair: pair[0].split("/")))
        self.contents.add_unsupported(unsupported)

    def lookup(self, name: str) -> Place | None:
        return self.contents.images.get(name)


Tree = Folder | Archive
