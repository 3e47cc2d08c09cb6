"""A folder or an archive, as the images and the data files in it, by their relative names."""

import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.wording import listed
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources.item import Pack, Place, scratch_file
from pixelgate.components.example_gen.sources.masks import asks_for_masks, find_masks
from pixelgate.components.images.archives import Member, is_archive, members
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
    masks: dict[str, Place] = field(default_factory=dict)
    """Masks and thumbnails of the images."""
    passed_over: list[str] = field(default_factory=list)
    """The images that `images.include` and `images.exclude` leave out."""
    others: list[str] = field(default_factory=list)


class Tree:
    def __init__(self, root: Path, is_data_file: IsDataFile, options: ImageOptions) -> None:
        self.root, self.options, self._is_data_file = root, options, is_data_file

    @cached_property
    def contents(self) -> Contents:
        found = self._find()
        found.others = [name for name in found.others if not self._excludes(name)]
        found.data_files = {n: p for n, p in found.data_files.items() if not self._excludes(n)}
        found.images |= _unsupported(found)
        found.passed_over = [name for name in found.images if not self.takes(name)]
        for name in found.passed_over:
            del found.images[name]
        if not asks_for_masks(self.options.include):
            found.masks = {name: found.images.pop(name) for name in find_masks(found.images)}
        return found

    def takes(self, name: str) -> bool:
        include = self.options.include
        return (not include or matches(name, include)) and not self._excludes(name)

    def lookup(self, name: str) -> Place | None:
        """The image with exactly this name."""
        return self.contents.images.get(name) or self.contents.masks.get(name)

    def lack_of_images(self) -> InputError:
        """Says what is there instead."""
        found = self.contents
        if found.passed_over:
            return InputError(f"images.include and images.exclude leave no image in {self.root}.")
        files = sorted([*found.others, *found.data_files])
        held = f" It holds {listed(files)}." if files else ""
        if any(is_archive(Path(name)) for name in files):
            held += " Unpack the archives, or give one of them as the data."
        return InputError(f"There are no images in {self.root}.{held}")

    def _find(self) -> Contents:
        raise NotImplementedError

    def _excludes(self, name: str) -> bool:
        return bool(self.options.exclude) and matches(name, self.options.exclude)


class Folder(Tree):
    def lookup(self, name: str) -> Place | None:
        """Needs no search, and may lead out of the folder."""
        path = os.path.join(self.root, name)  # noqa: PTH118 (Path costs more than the look)
        return Place(path) if os.path.isfile(path) else None  # noqa: PTH113

    def _find(self) -> Contents:
        found, prefix = Contents(), len(os.path.join(self.root, ""))  # noqa: PTH118
        for path in find_files(self.root):
            name = path[prefix:]
            if not named_as_image(name) and self._is_data_file(name):
                found.data_files[name] = Path(path)
            elif holds_image(path):
                found.images[name] = Place(path)
            else:
                found.others.append(name)
        return found


class Archive(Tree):
    def __init__(
        self,
        root: Path,
        is_data_file: IsDataFile,
        options: ImageOptions,
        scratch: Path,
        shards: Sequence[str] = (),
    ) -> None:
        """`root` is the archive or, with `shards`, the folder that holds those archives."""
        super().__init__(root, is_data_file, options)
        self._scratch = scratch
        self._paths = {f"{name}/": root / name for name in shards} or {"": root}

    def _find(self) -> Contents:
        found = Contents()
        with Pack(self._scratch) as pack:
            for prefix, path in self._paths.items():
                for member in members(path, self.options.zip_encoding):
                    self._add(prefix + member.name, member, found, pack)
        # In the order of a walk through the same files as a folder.
        found.images = dict(sorted(found.images.items(), key=lambda pair: pair[0].split("/")))
        return found

    def _add(self, name: str, member: Member, found: Contents, pack: Pack) -> None:
        if is_image(name, member.head):
            try:
                found.images[name] = pack.add(member.read_image())
            except UnreadableImageError as error:
                found.images[name] = Place("", problem=str(error))
        elif self._is_data_file(name) and not member.is_link:
            path = found.data_files[name] = scratch_file(self._scratch)
            with path.open("wb") as file:
                file.write(member.head)
                file.writelines(member.rest)
        else:
            found.others.append(name)


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Whether a path matches patterns that are written as in .gitignore."""
    return _compiled(patterns).match_file(name)


@lru_cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)


def _unsupported(found: Contents) -> dict[str, Place]:
    """They count as unreadable, unless a readable twin is beside them, as with RAW and JPEG."""
    names = sorted(filter(named_as_unsupported, found.others))
    stems = {posixpath.splitext(name)[0] for name in found.images} if names else set()
    return {
        stem + suffix: Place("", problem=f"{suffix} files are not read; convert it to JPEG or PNG")
        for stem, suffix in map(posixpath.splitext, names)
        if stem not in stems
    }
