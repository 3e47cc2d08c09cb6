"""Starts a job's worker processes on this machine, and fails as soon as one of them does."""

import json
import logging
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import tensorflow as tf

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import advance, log
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.components.trainer import worker_process
from pixelgate.components.trainer.job import Job

_SECONDS_TO_SAVE = 20


def write_job(job: Job) -> Path:
    """Puts the job on the pipeline's volume, for its workers."""
    job_file = job.scratch / "job.json"
    job_file.write_bytes(job.model_dump_json().encode())
    return job_file


def run_workers(job: Job) -> None:
    """Carries out the job in `train.workers` processes, and returns when all are done.

    With TF_CONFIG, this machine has one worker. Its strategy too needs a fresh process.
    """
    environments = [{}] if in_cluster() else _local_cluster(job.settings.train.workers)
    command = [
        sys.executable,
        "-m",
        worker_process.__name__,
        str(write_job(job)),
        worker_process.SUPERVISED,
    ]
    processes = [
        subprocess.Popen(
            command,
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C comes to us, and we pass it to the chief alone.
        )
        for environment in environments
    ]
    ended: queue.Queue[tuple[int, str | None]] = queue.Queue()

    def watch(index: int) -> None:
        error = relay(processes[index].stdout or (), quiet=index > 0)
        processes[index].wait()
        ended.put((index, error))

    try:
        for index in range(len(processes)):
            threading.Thread(target=watch, args=[index], daemon=True).start()
        for _ in processes:
            index, error = ended.get()
            if status := processes[index].returncode:
                raise worker_failure(f"Worker {index}", status, error)
    except KeyboardInterrupt:
        processes[0].terminate()
        with suppress(subprocess.TimeoutExpired):
            processes[0].wait(_SECONDS_TO_SAVE)
        raise
    finally:
        for process in processes:
            process.kill()
            process.wait()


def relay(lines: Iterable[bytes | str], quiet: bool = False) -> str | None:
    """Shows a worker's output as our own progress. Returns its error message, if it gave one."""
    error = None
    for line in lines:
        try:
            record = json.loads(line)
            level, message, progress = record["level"], record["message"], record["progress"]
        except (ValueError, KeyError, TypeError):
            log.debug("%s", line)  # The user's model code may print too.
            continue
        if level >= logging.ERROR:
            error = message
        elif progress and not quiet:
            advance(*progress)
        elif not quiet:
            log.log(level, "%s", message)
    return error


def worker_failure(name: str, status: int, error: str | None) -> PixelgateError:
    if error:
        return InputError(error) if status == InputError.exit_code else PixelgateError(error)
    if status == -signal.SIGALRM:
        return PixelgateError("The other workers did not join within train.join_seconds.")
    how = f"was killed by signal {-status}" if status < 0 else f"failed with status {status}"
    return PixelgateError(f"{name} {how}. The same command resumes from the last checkpoint.")


def _local_cluster(workers: int) -> list[dict[str, str]]:
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(workers)
        ]
        cluster = {"worker": [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]}
    threads = str(max(1, (os.cpu_count() or 1) // workers))
    return [
        {
            "TF_CONFIG": json.dumps(
                {"cluster": cluster, "task": {"type": "worker", "index": index}}
            ),
            "TF_NUM_INTRAOP_THREADS": threads,
            "CUDA_VISIBLE_DEVICES": ",".join(_gpus_of(index, workers)),
        }
        for index in range(workers)
    ]


def _gpus_of(index: int, workers: int) -> list[str]:
    """The GPUs of one worker. Each needs as many; with too few to go round, they share."""
    present = len(tf.config.list_physical_devices("GPU"))
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    gpus = named.split(",")[:present] if named else list(map(str, range(present)))
    each = max(1, present // workers)
    if not gpus:
        return []
    first = index * each
    return [gpus[position % present] for position in range(first, first + each)]
