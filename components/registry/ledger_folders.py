"""Keeps a ledger for as long as its version can be served or can set the gate's bar."""

import re
import shutil
import tempfile
from pathlib import Path

from pixelgate.components.common.files import link_or_copy, sync
from pixelgate.components.registry.versions import releases

_STAGING = ".staging-"
_MODEL_ID = "[0-9a-f]{32}"
_TEST_IMAGES = "Split-test"


def install_ledger(source: Path, ledger_dir: Path, model_id: str) -> None:
    """Call it with `serving_lock` held, and before publishing: no version lacks its ledger."""
    ledger_dir.mkdir(mode=0o770, parents=True, exist_ok=True)  # It holds pictures and file names.
    with tempfile.TemporaryDirectory(prefix=_STAGING, dir=ledger_dir) as staging:
        staged, installed = Path(staging, "new"), ledger_dir / model_id
        shutil.copytree(source, staged, copy_function=link_or_copy)
        for path in [*staged.rglob("*"), staged]:
            sync(path)
        if installed.exists():
            installed.rename(Path(staging, "old"))
        staged.rename(installed)
    sync(ledger_dir)


def spent_ledger_folders(ledger_dir: Path, serving_dir: Path) -> list[Path]:
    """The ledgers of versions that are gone, and the test images of all but the served one."""
    published = list(releases(serving_dir).values())
    kept = [release.model_id for release in published]
    if published and published[0].restores:  # The gate holds to a rollback by these.
        kept += published[0].withdrawn
    spent = list(ledger_dir.glob(f"{_STAGING}*"))
    for folder in ledger_dir.glob("*"):
        if not re.fullmatch(_MODEL_ID, folder.name):
            continue
        if folder.name not in kept:
            spent.append(folder)
        elif folder.name != kept[0] and (folder / _TEST_IMAGES).exists():
            spent.append(folder / _TEST_IMAGES)
    return spent
