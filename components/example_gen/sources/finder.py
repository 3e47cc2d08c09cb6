"""Finds the image that a cell of a labels file names."""

import posixpath
import unicodedata
from collections import defaultdict
from functools import cached_property, lru_cache

from pixelgate.components.common.splits import TRAIN
from pixelgate.components.example_gen.sources.item import Place, split_in, split_of_file
from pixelgate.components.example_gen.sources.tree import Tree

Match = tuple[str, Place]


class Finder:
    def __init__(self, tree: Tree, labels_file: str) -> None:
        self._tree = tree
        self._folder = posixpath.dirname(labels_file)
        self._own_split = split_of_file(labels_file)

    def find(self, typed: str, split: str | None = None) -> list[Match]:
        """The best matches: one, unless the image is missing or the name is ambiguous."""
        typed = typed.replace("\\", "/")
        name = posixpath.normpath(posixpath.join(self._folder, typed))
        if place := self._tree.lookup(name):
            return [(name, place)]
        names = self._search(posixpath.normpath(typed).lstrip("./")) if typed else []
        if self._own_split == TRAIN and self._has_train_folder:
            # A missing train/1.jpg is not to be replaced by test/1.jpg.
            names = [found for found in names if TRAIN in (self._splits(found) or {TRAIN})]
        for is_better in (
            lambda found: _fold(name) in (_fold(found), _stem(_fold(found))),
            lambda found: found.startswith(f"{self._folder}/"),
            lambda found: self._own_split in self._splits(found),
            lambda found: split in self._splits(found),
            lambda found: typed.endswith(found),
        ):
            if len(names) > 1:
                names = list(filter(is_better, names)) or names
        return [(found, self._tree.contents.images[found]) for found in names]

    def _search(self, typed: str) -> list[str]:
        """In any letter case, without the extension, or with folders missing or extra in front."""
        wanted = _fold(typed)
        if names := self._by_ending.get(wanted):
            return names
        while wanted := wanted.partition("/")[2]:
            if names := self._by_ending.get(f"/{wanted}"):
                return names
        return []

    def _splits(self, name: str) -> frozenset[str | None]:
        return _splits_of(posixpath.dirname(name.removeprefix(f"{self._folder}/")))

    @cached_property
    def _has_train_folder(self) -> bool:
        return any(TRAIN in self._splits(name) for name in self._tree.contents.images)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """Each image under every ending of its path. A slash in front marks a whole path."""
        index = defaultdict(list)
        for name in self._tree.contents.images:
            for whole in {folded := _fold(name), _stem(folded)}:
                index[f"/{whole}"].append(name)
                if self._folder and name.startswith(f"{self._folder}/"):
                    index[whole[len(_fold(self._folder)) :]].append(name)
                ending = whole
                while ending:
                    index[ending].append(name)
                    ending = ending.partition("/")[2]
        return index


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _stem(name: str) -> str:
    return posixpath.splitext(name)[0]


@lru_cache(1024)
def _splits_of(folder: str) -> frozenset[str | None]:
    return frozenset(map(split_in, folder.split("/"))) - {None}
