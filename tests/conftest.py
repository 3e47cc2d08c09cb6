import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import pixelgate
from tests.old_release import write_old_workdirs
from tests.support import quick_config, write_folders
from tests.webhook import webhook  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ.pop("PIXELGATE_NOTIFY", None)  # The tests' rejections are nobody's news.


class Published(NamedTuple):
    data: Path
    workdir: Path
    result: pixelgate.RunResult


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """One real run on three classes of digits. Read it; to change it, use `workdir_copy`."""
    root = tmp_path_factory.mktemp("published")
    data, workdir = write_folders(root / "data"), root / "work"
    return Published(data, workdir, pixelgate.run(quick_config(data, workdir)))


@pytest.fixture
def workdir_copy(published, tmp_path):
    return Path(shutil.copytree(published.workdir, tmp_path / "work"))


@pytest.fixture(scope="session")
def old_release(tmp_path_factory):
    """What release 0.2.1 left. Read it; to change it, use `old_workdir`."""
    return write_old_workdirs(tmp_path_factory.mktemp("old-release"))


@pytest.fixture
def old_workdir(old_release, tmp_path):
    return Path(shutil.copytree(old_release.workdir, tmp_path / "old-work"))
