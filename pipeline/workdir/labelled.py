"""Finds the labelled images that a workdir still holds, in folders laid out as Examples."""

from pathlib import Path

from pixelgate.components.artifacts.examples import SUMMARY_FILE, split_dir
from pixelgate.components.common.splits import TEST
from pixelgate.components.example_gen import STEP as EXAMPLE_GEN
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import Version, served_version
from pixelgate.pipeline.workdir.layout import Workdir


def test_images_of(workdir: Workdir, version: Version) -> Path | None:
    """Those that the version was accepted with or, if they are gone, the newest."""
    folders = [_ledger_folder(workdir, version), *newest_labelled(workdir)]
    return next((each for each in folders if each and split_dir(each, TEST).is_dir()), None)


def newest_labelled(workdir: Workdir) -> list[Path]:
    """Those of the last run, and those of the served version. Either may be gone."""
    summaries = (workdir.artifacts / EXAMPLE_GEN.name / "examples").glob(f"[0-9]*/{SUMMARY_FILE}")
    examples = [summary.parent for summary in summaries]
    last_run = max(examples, key=lambda folder: folder.stat().st_mtime_ns, default=None)
    served = _ledger_folder(workdir, served_version(workdir.serving))
    return [folder for folder in (last_run, served) if folder]


def _ledger_folder(workdir: Workdir, version: Version | None) -> Path | None:
    ledger = Ledger.of_version(workdir.ledgers, version)
    return ledger.folder if ledger else None
