"""A worker process. Run this module with a job file as its argument, and with TF_CONFIG set.

Its progress and its error go to stdout as JSON lines, for `local_cluster.relay` to show.
"""

import json
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.trainer.job import Job

SUPERVISED = "--supervised"


class _JsonLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        progress = getattr(record, "progress", None)
        line = {"level": record.levelno, "message": record.getMessage(), "progress": progress}
        print(json.dumps(line), flush=True)


def _leave_with_supervisor() -> None:
    """Stdin closes however the supervisor dies, so no worker is left running."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _train(job: Job) -> None:
    from pixelgate.components.trainer.training import Training

    # TensorFlow waits for a missing worker forever, and holds the GIL meanwhile. So no Python
    # code can end the wait, but SIGALRM's default action does.
    signal.setitimer(signal.ITIMER_REAL, job.settings.train.join_seconds)
    training = Training(job)
    training.devices.from_chief(b"")  # Returns once all have come this far.
    signal.setitimer(signal.ITIMER_REAL, 0)
    training.run()


def main(job_file: str, *flags: str) -> int:
    if SUPERVISED in flags:
        threading.Thread(target=_leave_with_supervisor, daemon=True).start()
    log.setLevel(logging.INFO)
    log.addHandler(_JsonLines())
    log.propagate = False
    from tensorflow import errors

    try:
        _train(Job.model_validate_json(Path(job_file).read_bytes()))
    except PixelgateError as error:
        log.error("%s", error)
        return error.exit_code
    except Exception as error:
        if not isinstance(error, errors.OpError):  # That is mostly the echo of a peer's death.
            log.error("A worker failed with %s: %.500s", type(error).__name__, error)
        raise
    return 0


if __name__ == "__main__":
    # A multi-worker strategy can hang at exit, waiting for peers that have already left.
    os._exit(main(*sys.argv[1:]))
