"""Disks and networks that fail. Each is private to the process that enters it."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.faults.moments import at

_NEW_MOUNTS, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000

needs_namespaces = pytest.mark.skipif(
    subprocess.run("unshare -rmn true", shell=True, capture_output=True).returncode != 0,
    reason="this machine allows no private mount and network namespaces",
)


@contextmanager
def full_disk(root, workdir, moment):
    """The workdir is on a small disk, which something else fills at `moment`.

    Afterwards it is back on the large one, as the command left it.
    """
    _unshare(_NEW_MOUNTS)
    aside, ballast = workdir.rename(workdir.with_name("aside")), workdir / "ballast"
    workdir.mkdir()
    _run("mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", workdir)
    _run("cp", "-aT", aside, workdir)
    shutil.rmtree(aside)

    def fill():
        _run("fallocate", "--length", str(shutil.disk_usage(workdir).free), ballast)

    try:
        with at(root, moment, fill):
            yield
    finally:
        ballast.unlink()
        _run("cp", "-aT", workdir, aside)
        _run("umount", "--lazy", workdir)
        aside.replace(workdir)


@contextmanager
def read_only(folder):
    """By a mount, since root ignores permissions."""
    _unshare(_NEW_MOUNTS)
    _run("mount", "--bind", "-o", "ro", folder, folder)
    yield


@contextmanager
def no_network(empty_cache=None):
    """Downloads are looked for in `empty_cache`, if it is given, and asked of loopback."""
    _unshare(_NEW_NETWORK)
    os.environ.update(HF_ENDPOINT="http://127.0.0.1:9", PIXELGATE_MIRROR="http://127.0.0.1:9")
    if empty_cache:
        os.environ.update(HF_HUB_CACHE=str(empty_cache), PIXELGATE_DATA_DIR=str(empty_cache))
    yield


def _unshare(kind):
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_USERS | kind):
        raise OSError(ctypes.get_errno(), "unshare")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")


def _run(*command):
    subprocess.run(command, check=True)
