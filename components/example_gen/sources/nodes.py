"""The folders that images lie in, as a tree."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Node(NamedTuple):
    """A folder that has images somewhere below it."""

    path: str
    """With a slash at its end."""
    images: list[str]
    folders: dict[str, "Node"]

    @classmethod
    def of(cls, names: Iterable[str]) -> "Node":
        by_folder = defaultdict(list)
        for name in names:
            by_folder[name.rpartition("/")[0]].append(name)
        root = cls("", [], {})
        for folder, images in by_folder.items():
            node = root
            for part in filter(None, folder.split("/")):
                node = node.folders.setdefault(part, cls(f"{node.path}{part}/", [], {}))
            node.images.extend(images)
        return root

    def all_images(self) -> list[str]:
        return self.images + [name for node in self.folders.values() for name in node.all_images()]

    def is_nested(self) -> bool:
        """Whether most of its images are in subfolders."""
        return len(self.all_images()) > 2 * len(self.images)

    def unwrapped(self, classes: frozenset[str] = frozenset()) -> "Node":
        """Passes through folders that only wrap another."""
        node = self
        while len(node.folders) == 1 and node.is_nested():
            ((name, only),) = node.folders.items()
            if name in classes or not only.is_nested():
                break
            node = only
        return node
