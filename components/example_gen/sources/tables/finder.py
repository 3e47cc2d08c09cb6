"""Finds the image that a cell of a labels file names."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from urllib.parse import unquote

from pixelgate.components.example_gen.sources.item import Place, split_in, split_of_file
from pixelgate.components.example_gen.sources.tree import Tree

LABELS_FOLDERS = ("labels", "label", "annotations", "meta", "metadata", "splits")
"""A labels file in such a folder speaks of the images in the folder above."""
PASSED_OVER = Place("", problem="it is excluded")

_FROM_ELSEWHERE = re.compile(r"/|\w+:/")
_UPLOAD = re.compile(r"(?:^|.*/upload/(?:\d+/)?|images/\d+/)([0-9a-f]{8}-([^/]+))")

Match = tuple[str, Place]


class Index:
    """The images of a tree by the endings of their paths, built only if a search needs it."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def by_ending(self) -> dict[str, list[str]]:
        """In lower case, with and without the extension. A slash in front marks a whole path."""
        index = defaultdict(list)
        for name in [*self.tree.contents.images, *self.tree.contents.passed_over]:
            folded = _fold(name)
            for ending in {folded, _stem(folded)}:
                index[f"/{ending}"].append(name)
                while ending:
                    index[ending].append(name)
                    ending = ending.partition("/")[2]
        return index

    @cached_property
    def by_uploaded_name(self) -> dict[str, list[str]]:
        """Label Studio stores `my cat (1).jpg` as `my_cat_1.jpg`."""
        index = defaultdict(list)
        for name in [*self.tree.contents.images, *self.tree.contents.passed_over]:
            file = _fold(posixpath.basename(name))
            index[re.sub(r"[^\w.-]", "", file.replace(" ", "_"))].append(name)
        return index

    @cached_property
    def folders(self) -> set[str]:
        return {name.rpartition("/")[0] for name in self.tree.contents.images}

    @cached_property
    def folder_names(self) -> set[str]:
        return {part for folder in self.folders for part in _fold(folder).split("/")} - {""}


class Finder:
    def __init__(self, index: Index, labels_file: str) -> None:
        self._index, self._tree = index, index.tree
        self._folder = posixpath.dirname(labels_file)
        self._own_split = split_of_file(labels_file)

    def find(self, typed: str, split: str | None = None) -> list[Match]:
        """The best matches: one, unless the image is missing or the name is ambiguous."""
        for spelling in _spellings(typed.replace("\\", "/")) if typed else ():
            name = posixpath.normpath(posixpath.join(self._folder, spelling))
            if place := self._tree.lookup(name):
                return [(name, place if self._tree.takes(name) else PASSED_OVER)]
            if names := self._best(self._search(spelling), spelling, name, split):
                return self._matches(names)
        if upload := _UPLOAD.fullmatch(unquote(typed)):
            return self._matches(self._index.by_uploaded_name.get(_fold(upload[2]), []))
        return []

    def _matches(self, names: list[str]) -> list[Match]:
        return [(name, self._tree.contents.images.get(name, PASSED_OVER)) for name in names]

    def _best(self, names: list[str], typed: str, exact: str, split: str | None) -> list[str]:
        if self._own_split and self._has_own_split_folder:
            # A missing train/1.jpg is not to be replaced by test/1.jpg.
            own = {self._own_split}
            names = [n for n in names if own & (self._splits(n) or own) or "/" in typed]
        is_beside_images = posixpath.basename(self._folder).lower() not in LABELS_FOLDERS
        # A bare `1` may well mean images/1.jpg, and not the mask 1.png beside the labels file.
        is_exact = "/" in typed or len({posixpath.splitext(name)[1] for name in names}) == 1
        for is_better in (
            lambda found: found in self._tree.contents.images,
            lambda found: is_exact and _fold(exact) in (_fold(found), _stem(_fold(found))),
            lambda found: is_beside_images and found.startswith(f"{self._folder}/"),
            lambda found: self._own_split in self._splits(found),
            lambda found: split in self._splits(found),
            lambda found: typed.endswith(found),
        ):
            if len(names) > 1:
                names = list(filter(is_better, names)) or names
        return names

    def _search(self, typed: str) -> list[str]:
        """With folders missing in front, or with those of another machine."""
        by_ending = self._index.by_ending
        wanted = _fold(posixpath.normpath(typed).lstrip("./"))
        if names := by_ending.get(wanted):
            return names
        is_foreign = bool(_FROM_ELSEWHERE.match(typed))
        while "/" in wanted:
            dropped, _, wanted = wanted.partition("/")
            if names := by_ending.get(f"/{wanted}") or by_ending.get(
                f"/{_fold(self._folder)}/{wanted}"
            ):
                return names
            # Where there is a folder cat/, a missing cat/1.jpg is not to be replaced by dog/1.jpg.
            could_be_here = dropped in self._index.folder_names
            if is_foreign and not could_be_here and (names := by_ending.get(wanted)):
                return names
        return []

    def _splits(self, name: str) -> frozenset[str | None]:
        return _splits_of(posixpath.dirname(name.removeprefix(f"{self._folder}/")))

    @cached_property
    def _has_own_split_folder(self) -> bool:
        return any(self._own_split in self._splits(f"{f}/") for f in self._index.folders)


def _spellings(typed: str) -> Iterator[str]:
    """As typed, as the path within a URL, and without Label Studio's prefix for uploads."""
    yield typed
    path = unquote(typed.partition("?d=")[2] or typed.partition("?")[0])
    if path and path != typed:
        yield path
    if upload := _UPLOAD.fullmatch(path):
        yield from upload.groups()


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]


@lru_cache(1024)
def _splits_of(folder: str) -> frozenset[str | None]:
    return frozenset(map(split_in, folder.split("/"))) - {None}
