"""A worker's pod. It reports through the volume, so that the step needs no access to pods.

The training is a child process. This one is the pod's PID 1, which Linux shields from the
signal that ends the wait for missing peers.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from pixelgate.components.common.files import replacing
from pixelgate.components.trainer import worker_process
from pixelgate.pipeline.kubeflow.volume import keep_downloads


def output_file(job_file: Path, index: int) -> Path:
    return job_file.with_name(f"worker-{index}.log")


def status_file(job_file: Path, index: int) -> Path:
    return job_file.with_name(f"worker-{index}.status")


def crash_file(job_file: Path, index: int) -> Path:
    """The worker's stderr, since its pod's log is deleted with the job."""
    return job_file.with_name(f"worker-{index}.stderr")


def main(job_file: Path, addresses: list[str]) -> int:
    index = int(os.environ["JOB_COMPLETION_INDEX"])
    os.environ["TF_CONFIG"] = json.dumps(
        {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": index}}
    )
    keep_downloads()
    arguments = str(job_file), worker_process.SUPERVISED
    command = [sys.executable, "-m", worker_process.__name__, *arguments]
    with (
        crash_file(job_file, index).open("wb") as crashes,
        output_file(job_file, index).open("ab") as output,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=crashes) as training,
    ):
        signal.signal(signal.SIGTERM, lambda *_: training.terminate())
        status = training.wait()
    with replacing(status_file(job_file, index)) as file:
        file.write(str(status).encode())
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
