"""Trains on a Job's workers, which share the step's volume. Only the step writes metadata."""

import os
import time
from contextlib import suppress
from pathlib import Path

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.trainer.job import Job
from pixelgate.components.trainer.local_cluster import relay, worker_failure, write_job
from pixelgate.pipeline.kubeflow import worker, worker_job
from pixelgate.pipeline.kubeflow.settings import Settings
from pixelgate.pipeline.kubeflow.worker_job import WorkerJob, manifest

_LAST_CHARACTERS = 2000
_SETTINGS = "PIXELGATE_WORKER_SETTINGS"


def worker_launcher(settings: Settings) -> str:
    """The import path for the Trainer's hook, which is given only the Job."""
    os.environ[_SETTINGS] = settings.model_dump_json()
    return f"{__name__}.{train.__name__}"


def train(job: Job) -> None:
    """One attempt. Whether there is another is up to the pod, as for any step."""
    settings = Settings.model_validate_json(os.environ[_SETTINGS])
    job_file = write_job(job)
    workers = WorkerJob(manifest(settings, job_file))
    output = _WorkerOutput(job_file, settings.config.train.workers)
    try:
        workers.replace()
        _watch(workers, output, settings.config.train.join_seconds)
    finally:
        with suppress(PixelgateError):  # It goes with this pod in any case.
            workers.delete()


class _WorkerOutput:
    """Shows what the workers have written since the last look."""

    def __init__(self, job_file: Path, workers: int) -> None:
        self._job_file, self._offsets = job_file, [0] * workers
        self._errors: dict[int, str] = {}

    def relay(self) -> None:
        for index, offset in enumerate(self._offsets):
            path = worker.output_file(self._job_file, index)
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(offset)
                lines = [line for line in file if line.endswith(b"\n")]
                self._offsets[index] += sum(map(len, lines))
                if error := relay(lines, quiet=index > 0):
                    self._errors[index] = error

    def have_all_started(self) -> bool:
        indices = range(len(self._offsets))
        return all(worker.output_file(self._job_file, index).exists() for index in indices)

    def failure(self) -> PixelgateError | None:
        """That of a worker that said why, or else of the first that ended badly."""
        paths = {i: worker.status_file(self._job_file, i) for i in range(len(self._offsets))}
        ended = [index for index, path in paths.items() if path.exists()]
        ended.sort(key=lambda index: (index not in self._errors, paths[index].stat().st_mtime))
        for index in ended:
            if status := int(paths[index].read_text()):
                if index not in self._errors:
                    text = worker.crash_file(self._job_file, index).read_text(errors="replace")
                    log.warning("Worker %d ended with:\n%s", index, text[-_LAST_CHARACTERS:])
                return worker_failure(f"Worker {index}", status, self._errors.get(index))
        return None


def _watch(workers: WorkerJob, output: _WorkerOutput, join_seconds: float) -> None:
    started = time.monotonic()
    while status := workers.status():
        output.relay()
        ends = {
            each.type: each.message for each in status.conditions or [] if each.status == "True"
        }
        if "Complete" in ends:
            return
        if "Failed" in ends:
            raise output.failure() or PixelgateError(
                f"The Job {workers.name} failed: {ends['Failed']}"
            )
        waited = time.monotonic() - started
        has_pods = status.active or status.succeeded or status.failed or output.have_all_started()
        if not has_pods and waited > worker_job.PATIENCE_SECONDS:
            raise PixelgateError(
                f"The Job {workers.name} got no pods. A quota or a policy may forbid them: "
                "`kubectl get events` says."
            )
        if waited > join_seconds and not output.have_all_started():
            raise PixelgateError(
                "Not all workers started within train.join_seconds. "
                "The cluster may have no room for them: `kubectl get events` says."
            )
        time.sleep(worker_job.POLL_SECONDS)
    raise PixelgateError(f"The Job {workers.name} was deleted before it ended.")
