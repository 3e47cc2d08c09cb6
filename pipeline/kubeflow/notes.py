"""What the tasks of one run leave for each other on the volume."""

import time
from contextlib import suppress

from pixelgate.components.common.files import replacing
from pixelgate.pipeline.workdir.layout import Workdir

_REMEMBERED_SECONDS = 7 * 24 * 3600


class Notes:
    def __init__(self, workdir: Workdir, run_id: str) -> None:
        self._folder, self._run_id = workdir.notes, run_id

    def read(self, subject: str) -> str:
        """Empty if there is no such note."""
        try:
            return (self._folder / f"{self._run_id}.{subject}").read_bytes().decode()
        except OSError:
            return ""

    def write(self, subject: str, text: str) -> None:
        with replacing(self._folder / f"{self._run_id}.{subject}") as file:
            file.write(text.encode())

    def forget_old_runs(self) -> None:
        with suppress(OSError):
            for file in self._folder.iterdir():
                if file.stat().st_mtime < time.time() - _REMEMBERED_SECONDS:
                    file.unlink()
