"""TensorFlow and Beam read some paths as patterns, and so find nothing in `Photos [2024]`."""

import re
import tempfile
import uuid
from functools import cache
from pathlib import Path


def without_wildcards(folder: str | Path) -> str:
    """The folder's path or, if that looks like a pattern, a link to it for this process's life."""
    if not re.search(r"[\[*?\\]", str(folder)):
        return str(folder)
    link = Path(_links().name, uuid.uuid4().hex)
    link.symlink_to(Path(folder).absolute())
    return str(link)


@cache
def _links() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="pixelgate-links-")
