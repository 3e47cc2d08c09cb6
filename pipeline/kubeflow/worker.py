"""A TFJob's worker. It reports through the volume, so that the step needs no access to pods."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from pixelgate.components.learning.distribute.cluster import worker_index
from pixelgate.components.trainer import worker_process


def output_file(job_file: Path, index: int) -> Path:
    return job_file.with_name(f"worker-{index}.log")


def status_file(job_file: Path, index: int) -> Path:
    return job_file.with_name(f"worker-{index}.status")


def crash_file(job_file: Path, index: int) -> Path:
    """The worker's stderr, since its pod's log is deleted with the job."""
    return job_file.with_name(f"worker-{index}.stderr")


def main(job_file: Path) -> int:
    index = worker_index()
    with crash_file(job_file, index).open("wb") as crashes:
        os.dup2(crashes.fileno(), sys.stderr.fileno())
    with output_file(job_file, index).open("a", buffering=1) as output, redirect_stdout(output):
        status = worker_process.main(str(job_file))
    status_file(job_file, index).write_text(str(status))
    return status


if __name__ == "__main__":
    # A multi-worker strategy can hang at exit, waiting for peers that have already left.
    os._exit(main(Path(sys.argv[1])))
