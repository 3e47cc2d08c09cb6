"""A worker's pod, whose first process Linux shields from signals that have no handler."""

import os
import signal
import subprocess
import sys

import pytest

from pixelgate.pipeline.kubeflow import worker
from tests.faults.machine import needs_namespaces

# What the training does while a peer is missing, without TensorFlow.
WAITING = "import signal, time; signal.setitimer(signal.ITIMER_REAL, 0.1); time.sleep(20)"
POD = """
import os, pathlib
from pixelgate.pipeline.kubeflow import worker
assert os.getpid() == 1
worker.worker_process.__name__ = "waiting"
raise SystemExit(worker.main(pathlib.Path("job.json"), []))
"""


@pytest.mark.faults
@needs_namespaces
def test_the_wait_for_peers_ends_though_the_worker_is_pid_1(tmp_path):
    (tmp_path / "waiting.py").write_text(WAITING)
    command = ["unshare", "--map-root-user", "--pid", "--fork", sys.executable, "-c", POD]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"JOB_COMPLETION_INDEX": "0"})
    status = worker.status_file(tmp_path / "job.json", 0).read_text()
    assert (done.returncode, int(status)) == (1, -signal.SIGALRM)
