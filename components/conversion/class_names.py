"""Puts the class names in a file that zip readers can open."""

import json
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile, ZipInfo

_MEMBER = "classes.json"


def add_class_names(path: Path, classes: Sequence[str]) -> None:
    """A Keras file is an archive. A LiteRT file takes one at its end, as with its own metadata."""
    with ZipFile(path, "a") as archive:
        archive.writestr(ZipInfo(_MEMBER), json.dumps(classes, ensure_ascii=False))
