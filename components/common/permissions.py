"""Published files are for a server that runs as another user, whatever our umask is."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def make_public(path: Path) -> None:
    """Lets everyone read a file, or enter a folder."""
    mode = stat.S_IMODE(path.stat().st_mode)
    public = mode | (0o055 if path.is_dir() else 0o044)
    if public != mode:
        with suppress(PermissionError):  # It is another's, or its file system has no modes.
            path.chmod(public)


def make_public_folder(folder: Path) -> None:
    """Makes it and any missing parents public. Those that exist stay as their owner has them."""
    missing = [path for path in [folder, *folder.parents] if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for path in missing:
        make_public(path)


def hand_over(path: Path, folder: Path) -> None:
    """Under `sudo`, gives it to the folder's owner, who could otherwise never delete it."""
    if os.geteuid() == 0:
        owner = folder.stat()
        with suppress(OSError):  # A network share may not let even root do this.
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
