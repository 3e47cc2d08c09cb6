"""A server's user reads what we publish, and root's leftovers do not stop retention."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from pixelgate import Config
from pixelgate.components.registry.copies import copy_versions
from pixelgate.components.registry.rollback import roll_back
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up
from tests.pusher.folders import models, push

OWNER = 54321
KEEP_TWO = Config.load(None, ["retention.versions=2", "retention.runs=1"])
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it acts as two users")


@contextmanager
def acting_as_owner():
    os.seteuid(OWNER)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.fixture
def owned():
    """A workdir with two versions. Only root may enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as root:
        os.chown(root, OWNER, OWNER)
        with acting_as_owner():
            workdir = Workdir(Path(root), "m")
            workdir.create()
            push(workdir.serving, "a", "b")
        yield workdir


def test_under_a_strict_umask_versions_are_public_and_nothing_else_is(tmp_path):
    before = os.umask(0o077)
    try:
        workdir = Workdir(tmp_path / "new/work", "m")
        workdir.create()
        push(workdir.serving, "a", "b")
        roll_back(workdir.serving)
        copy_versions(workdir.serving, str(tmp_path / "new/out"))
    finally:
        os.umask(before)
    for path in (tmp_path / "new").rglob("*"):
        wanted = 0o005 if path.is_dir() else 0o004
        if path.is_relative_to(workdir.pipeline.parent):
            assert path.stat().st_mode & 0o077 == 0, path
        elif path.name != ".lock":
            assert path.stat().st_mode & 0o007 == wanted, path
    assert tmp_path.stat().st_mode & 0o077 == 0


@needs_root
def test_a_rollback_under_sudo_belongs_to_the_workdirs_owner(owned, caplog):
    roll_back(owned.serving)
    with acting_as_owner():
        push(owned.serving, "c", "d")
        clean_up(owned, KEEP_TWO)
    assert sorted(path.name for path in owned.serving.glob("*[!k]")) == ["4", "5"]
    assert not caplog.messages


@needs_root
def test_retention_names_what_is_roots_and_clears_the_rest(owned, caplog):
    for path in [owned.serving / "2", *(owned.serving / "2").rglob("*")]:
        os.chown(path, 0, 0)
    with acting_as_owner():
        push(owned.serving, "c", "d", "e")
        for second in "123":
            (owned.logs / f"20250101-00000{second}-1.log").touch()
        clean_up(owned, KEEP_TWO)
    [left] = owned.serving.glob(".deleting-*")
    [warning] = caplog.messages
    assert f"{left}: Permission denied" in warning
    assert list(models(owned.serving)) == [5, 4] and len(list(owned.logs.iterdir())) == 1


def test_the_ledgers_pictures_are_closed_to_others_under_any_umask(published):
    ledgers = published.workdir / "ledgers/classifier"
    assert any(ledgers.iterdir()) and ledgers.stat().st_mode & 0o007 == 0
