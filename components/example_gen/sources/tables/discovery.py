"""Finds the files in a folder or an archive that name its images."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources.doubts import AmbiguousError
from pixelgate.components.example_gen.sources.item import split_in
from pixelgate.components.example_gen.sources.tables import name_lists, sidecars
from pixelgate.components.example_gen.sources.tables.finder import Index
from pixelgate.components.example_gen.sources.tables.reading import is_table
from pixelgate.components.example_gen.sources.tables.sheet import IMPLIED_IMAGE
from pixelgate.components.example_gen.sources.tables.table import Table, read_tables, table_of
from pixelgate.components.example_gen.sources.tree import Tree, matches
from pixelgate.components.images.formats import MAX_FILE_BYTES

_NOTES = re.compile(r"(?i)licen[cs]e|readme|credit|attribution|copyright|(md5|sha\d*|check)sum")
_USUAL_NAME = re.compile("(?i)label|annotation|annos|metadata|truth")
MODEL_OUTPUT = re.compile(r"(?i)submission|prediction|preds|result(?!\.json$)")
"""Label Studio calls its own export result.json."""
_WORD = re.compile(r"[\w.-]+", re.ASCII)


@dataclass
class Found:
    tree: Tree
    tables: list[Table] = field(default_factory=list)
    errors: dict[str, InputError] = field(default_factory=dict)
    """Why each of the other files that could hold labels was not understood."""

    def seems_to_name_most(self, name: str) -> bool:
        """For a file that was not understood: whether most images' names occur in its bytes."""
        if isinstance(self.errors[name], AmbiguousError) or name.startswith("*.cls"):
            return True
        try:
            with self.tree.contents.data_files[name].open("rb") as file:
                text = file.read(MAX_FILE_BYTES).replace(b"\0", b"").decode("latin-1")
        except (OSError, KeyError):
            return False
        words = set(_WORD.findall(text.lower()))
        words |= {posixpath.splitext(word)[0] for word in words if word not in self._last_words}
        named = sum(self._last_words.get(word, 0) for word in words)
        return 2 * named > len(self.tree.contents.images)

    @cached_property
    def _last_words(self) -> Counter[str]:
        """Of the images' names, with and without the extension. A bare number says nothing."""
        words = [word for n in self.tree.contents.images for word in _WORD.findall(n.lower())[-1:]]
        stems = (posixpath.splitext(word)[0] for word in words)
        return Counter([*words, *(stem for stem in stems if not stem.isdecimal())])


def find_tables(tree: Tree) -> Found:
    """`images.labels` says which files to look at. Otherwise all are, but for notes."""
    found, index, chosen = Found(tree), Index(tree), tree.options.labels
    files = {name: path for name, path in tree.contents.data_files.items() if is_table(name)}
    for pattern, group in sidecars.find_sidecars(tree).items():
        files = {name: path for name, path in files.items() if name not in group}
        if not chosen or matches(min(group), chosen) or pattern in chosen:
            _add_sidecars(found, index, pattern, group)
    class_lists = name_lists.only_lists(files, len(tree.contents.images), tree.options)
    for name, path in sorted(files.items()):
        is_notes = not chosen and _NOTES.search(Path(name).name)
        if not matches(name, chosen) if chosen else name in class_lists:
            continue
        if is_notes and name.lower().endswith(".txt"):
            continue
        results = list(read_tables(index, name, path))
        tables = [result for result in results if isinstance(result, Table)]
        if is_notes and not any(table.columns.label.is_named for table in tables):
            continue
        errors = [result for result in results if isinstance(result, InputError)]
        doubts = [error for error in errors if isinstance(error, AmbiguousError)]
        found.tables += tables
        if doubts or not tables:  # A workbook's other sheets may hold anything.
            found.errors[name] = (doubts or errors)[0]
    return found


def is_named_as_labels(name: str) -> bool:
    file = Path(name).name
    return bool(_USUAL_NAME.search(file) or split_in(file)) or file == "*.cls"


def _add_sidecars(found: Found, index: Index, pattern: str, group: dict[str, str]) -> None:
    options = found.tree.options.model_copy(update={"image_column": IMPLIED_IMAGE})
    try:
        sheet = sidecars.read_sidecars(found.tree, group)
        found.tables.append(table_of(index, pattern, sheet, options))
    except InputError as error:
        found.errors[pattern] = error
    except ValueError as error:
        found.errors[pattern] = InputError(f"Cannot read {found.tree.root}/{pattern}: {error}.")
