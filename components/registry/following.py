"""Keeps a folder up with the versions in a bucket, for a server that cannot read the bucket."""

import shutil
import tempfile
from pathlib import Path

from pixelgate.components.common.buckets import Bucket
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.permissions import make_public_folder
from pixelgate.components.registry.copies import GRAPH_FILE, BucketDestination
from pixelgate.components.registry.publish import STAGING, clear_staging, commit
from pixelgate.components.registry.versions import Version, list_versions, served_version

_KEPT = 2
"""The server answers from the one before until it has loaded the newest."""


def fetch_newest(source: Bucket, base: Path) -> int | None:
    """Returns the number of the version that it added to `base`, if there was a newer one."""
    there = BucketDestination(source).versions()
    number = max((number for number, names in there.items() if GRAPH_FILE in names), default=0)
    served = served_version(base)
    if number <= (served.number if served else 0):
        return None
    make_public_folder(base)
    clear_staging(base)
    with tempfile.TemporaryDirectory(prefix=STAGING, dir=base) as staging:
        staged = Path(staging, "model")
        for name in there[number]:
            if not (staged / name).resolve().is_relative_to(staged.resolve()):
                raise PixelgateError(f"{source}/{number}/{name} cannot be a file's path.")
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            source.download(f"{number}/{name}", staged / name)
        if not Version(number, staged).is_intact():
            raise PixelgateError(f"Version {number} in {source} is not as it was published.")
        commit(staged, base / str(number))
    for old in list_versions(base)[:-_KEPT]:
        if old.release:
            shutil.rmtree(old.path)
    return number
