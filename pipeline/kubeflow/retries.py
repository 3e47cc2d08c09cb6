"""Starts a step again inside its pod, and sends the alert once it has failed for good.

Whether Argo retries a crashed pod depends on the installation, so we do not leave it to Argo.
It does replace a lost one. The attempts are counted on the volume, so both share one budget.
"""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NoReturn

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.kubeflow.notes import Notes
from pixelgate.pipeline.runner.outside import alert_failure
from pixelgate.pipeline.workdir.history import RunRecord, cause_of
from pixelgate.pipeline.workdir.layout import Workdir

PAUSE_SECONDS = 10.0


@contextmanager
def retried(config: Config, run_id: str) -> Iterator[None]:
    """Forks for each attempt, so it comes before TensorFlow loads.

    Only a child enters the block, and goes on past it. This process exits with the last one.
    """
    attempts = _Attempts(config, run_id)
    cause = "The step's pod was lost, with its node or for a lack of memory."
    status = PixelgateError.exit_code
    while attempts.remain():
        attempts.spend()
        with tempfile.TemporaryFile() as last_words:
            if not (child := os.fork()):
                with _as_child(last_words):
                    yield
                return
            status = _wait(child, attempts)
            last_words.seek(0)
            cause = last_words.read().decode() or _crash(status)
        if status in (0, InputError.exit_code):  # Trying again would change neither.
            attempts.reset()
            break
        if attempts.remain():
            log.warning("%s Starting again.", cause)
            time.sleep(PAUSE_SECONDS)
    else:
        log.error("%s kubeflow.retries allows no more attempts; start a new run.", cause)
    if status:
        attempts.give_up(cause)
    _exit(status)


class _Attempts:
    """Those of the step that a run is at. Without a volume to write to, those of this pod."""

    def __init__(self, config: Config, run_id: str) -> None:
        self._config, self._run_id = config, run_id
        self._workdir = Workdir(config.workdir, config.name)
        self._notes = Notes(self._workdir, run_id)
        self._count = int(self._notes.read("attempts") or 0)

    def remain(self) -> bool:
        return self._count <= self._config.kubeflow.retries

    def spend(self) -> None:
        self._count += 1
        with suppress(OSError, InputError):  # The attempt will say what is wrong with the workdir.
            self._workdir.create()
            self._notes.write("attempts", str(self._count))

    def reset(self) -> None:
        with suppress(OSError):
            if self._notes.read("attempts"):
                self._notes.write("attempts", "0")

    def leave_unfinished(self) -> None:
        """Unless Argo replaces this pod, the next run tells of it, as of any that was killed."""
        with suppress(OSError), self._workdir.running.open("x") as file:
            file.write(self._run_id)

    def give_up(self, cause: str) -> None:
        if self._notes.read("alerted"):  # Argo may start the pod again, for nothing.
            return
        alert_failure(self._config, cause)
        with suppress(OSError, InputError):
            self._workdir.check_format()
            self._notes.write("alerted", cause)
            if self._workdir.running.read_text() == self._run_id:  # It died with nothing recorded.
                self._workdir.running.unlink()
                record = RunRecord.of_failure(cause, self._workdir.serving)
                record.write(self._workdir.reports / self._run_id)


@contextmanager
def _as_child(last_words: IO[bytes]) -> Iterator[None]:
    threading.Thread(target=_leave_with_parent, args=[os.getppid()], daemon=True).start()
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        last_words.write(cause_of(error).encode())
        last_words.flush()
        raise


def _leave_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _wait(child: int, attempts: _Attempts) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except KeyboardInterrupt:  # Also SIGTERM: the pod is being deleted. The Trainer can still save.
        os.kill(child, signal.SIGTERM)
        os.waitpid(child, 0)
        attempts.leave_unfinished()
        raise


def _crash(status: int) -> str:
    if status >= 0:
        return f"The step ended with status {status}."
    advice = " It may need more memory_gb." if status == -signal.SIGKILL else ""
    return f"The step was killed by signal {-status}.{advice}"


def _exit(status: int) -> NoReturn:
    """Not by returning to Kubeflow's executor, which would overwrite the child's outputs."""
    os._exit(status if status >= 0 else PixelgateError.exit_code)
