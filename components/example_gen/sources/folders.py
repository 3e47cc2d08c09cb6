"""A folder for each class, with or without split folders above them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pixelgate.components.common.digests import digest, file_digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.item import SPLIT_NAMES, Item
from pixelgate.components.serving.image_files import find_images


@dataclass
class ClassFolders:
    root: Path

    def fingerprint(self) -> str:
        return digest([(path, _content(path)) for path in find_images(self.root)])

    def items(self, scratch: Path) -> Iterator[Item]:
        prefix = len(str(self.root)) + 1
        parts = {path: path[prefix:].split("/") for path in find_images(self.root)}
        if not parts:
            raise InputError(f"There are no images in {self.root}.")
        has_splits = any(SPLIT_NAMES.get(top.lower()) == "train" for top, *_ in parts.values())
        for path, (*folders, _) in parts.items():
            split = SPLIT_NAMES.get(folders.pop(0).lower()) if has_splits and folders else None
            if not folders or (has_splits and not split):
                layout = "<split>/<class>/<image>" if has_splits else "<class>/<image>"
                raise InputError(f"{path} has no class: images belong in {self.root}/{layout}.")
            yield Item(path[prefix:], folders[0], split, path)


def _content(path: str) -> str:
    try:
        return file_digest(path)
    except OSError:
        return "unreadable"
