"""What has changed in the data since the run before."""

import json
from pathlib import Path

from pixelgate.components.artifacts.changes import describe_changes
from pixelgate.components.common.files import replacing
from pixelgate.components.example_gen.findings import Images

_FILE = "images.json"


def changes_since_last_run(images: Images, cache_dir: Path) -> list[str]:
    """Also records `images`, for the next run to compare with."""
    try:
        before = list(zip(*json.loads((cache_dir / _FILE).read_bytes()), strict=True))
    except (OSError, ValueError):
        before = []
    with replacing(cache_dir / _FILE) as file:
        file.write(json.dumps([images.ids, images.labels]).encode())
    return describe_changes(before, zip(images.ids, images.labels, strict=True)) if before else []
