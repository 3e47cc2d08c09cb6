"""Trains on a TFJob's workers, which share the step's volume. Only the step writes metadata."""

import os
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from kubernetes import client
from kubernetes.config.incluster_config import InClusterConfigLoader
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.trainer.job import Job
from pixelgate.components.trainer.local_cluster import relay, write_job
from pixelgate.pipeline.kubeflow import pods, worker
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
POLL_SECONDS = 3.0
PATIENCE_SECONDS = 300.0
"""For the operator to notice a job, and for an old job's pods to go."""

_LAST_CHARACTERS = 2000
_SETTINGS = "PIXELGATE_TFJOB_SETTINGS"


def worker_launcher(settings: Settings) -> str:
    """The import path for the Trainer's hook, which is given only the Job."""
    os.environ[_SETTINGS] = settings.model_dump_json()
    return f"{__name__}.{train.__name__}"


def train(job: Job) -> None:
    settings = Settings.model_validate_json(os.environ[_SETTINGS])
    job_file = write_job(job)
    tfjob = TFJob(manifest(settings, job_file))
    output = _WorkerOutput(job_file, settings.config.train.workers)
    for restarts_left in range(settings.config.kubeflow.retries, -1, -1):
        try:
            tfjob.replace()
            failure = _watch(tfjob, output)
        finally:
            with suppress(PixelgateError):  # It goes with this pod in any case.
                tfjob.delete()
        if failure is None:
            return
        if output.blames_input():
            raise InputError(output.error)
        if not output.error:
            output.show_last_words()
        message = f"{failure} {output.error or ''}".strip()
        if not restarts_left:
            raise PixelgateError(message)
        log.warning("%s Starting again from the last checkpoint.", message)
        output.error = None


def manifest(settings: Settings, job_file: Path) -> dict:
    config, options = settings.config, settings.config.kubeflow
    resources = options.trainer
    limits = {"memory": pods.memory_quantity(resources)}
    if resources.gpus:
        limits[pods.GPU] = str(resources.gpus)
    container = {
        "name": "tensorflow",  # The operator gives TF_CONFIG to the container of this name.
        "image": settings.image,
        "command": ["python3", "-m", worker.__name__, str(job_file)],
        "env": [
            {"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
            for variable, secret, key in pods.secret_keys(options.secrets)
        ],
        "resources": {"requests": {"cpu": f"{resources.cpu:g}"}, "limits": limits},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [
            {"name": "pixelgate", "mountPath": str(MOUNT)},
            {"name": "shared-memory", "mountPath": "/dev/shm"},  # NCCL needs more than 64 MB.
        ],
    }
    pod = {
        "automountServiceAccountToken": False,
        "serviceAccountName": settings.service_account,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "nodeSelector": resources.node_selector,
        "tolerations": pods.tolerations(resources),
        "containers": [container],
        "volumes": [
            {"name": "pixelgate", "persistentVolumeClaim": {"claimName": settings.claim}},
            {"name": "shared-memory", "emptyDir": {"medium": "Memory"}},
        ],
    }
    if options.image_pull_secret:
        pod["imagePullSecrets"] = [{"name": options.image_pull_secret}]
    workers = {
        "replicas": config.train.workers,
        "restartPolicy": "Never",  # Workers train in step, so they can only restart together.
        "template": {
            "metadata": {"annotations": {"sidecar.istio.io/inject": "false"}},
            "spec": pod,
        },
    }
    return {
        "apiVersion": "kubeflow.org/v1",
        "kind": "TFJob",
        "metadata": {
            # The same for every run of the model, so that the next finds what a killed one left.
            "name": f"{settings.pipeline_name}-{digest(str(config.workdir))[:6]}",
            "ownerReferences": _this_pod(),
        },
        "spec": {
            "runPolicy": {"cleanPodPolicy": "Running", "ttlSecondsAfterFinished": 3600},
            "tfReplicaSpecs": {"Worker": workers},
        },
    }


class TFJob:
    """One job in this pod's namespace."""

    def __init__(self, body: dict) -> None:
        self._body, self.name = body, body["metadata"]["name"]
        configuration = client.Configuration()
        configuration.retries = Retry(8, backoff_factor=1, status_forcelist=(500, 502, 503, 504))
        InClusterConfigLoader(str(ACCOUNT / "token"), str(ACCOUNT / "ca.crt")).load_and_set(
            configuration
        )
        self._api = client.CustomObjectsApi(client.ApiClient(configuration))
        self._namespace = (ACCOUNT / "namespace").read_text()

    def replace(self) -> None:
        """Waits until an earlier job's workers are gone, since they write the same checkpoints."""
        self.delete()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.read():
            if time.monotonic() > deadline:
                raise PixelgateError(f"The earlier TFJob {self.name} does not go away.")
            time.sleep(POLL_SECONDS)
        if not self._call("create", self._body):
            raise PixelgateError(
                "train.workers is above 1, but the cluster has no TFJobs. "
                "Install Kubeflow's Training Operator 1.x."
            )
        log.info("Created the TFJob %s.", self.name)

    def read(self) -> dict | None:
        return self._call("get", self.name)

    def delete(self) -> None:
        self._call("delete", self.name, propagation_policy="Foreground")

    def _call(self, verb: str, subject: dict | str, **options: str) -> dict | None:
        call = getattr(self._api, f"{verb}_namespaced_custom_object")
        place = ("kubeflow.org", "v1", self._namespace, "tfjobs")
        try:
            return call(*place, subject, _request_timeout=(10, 60), **options)
        except client.ApiException as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            problem = error.body or error.reason
            if error.status == HTTPStatus.FORBIDDEN:
                problem = f"{problem} Apply the manifests compiled with this train.workers."
        except HTTPError as error:
            problem = error
        raise PixelgateError(f"Cannot {verb} the TFJob {self.name}: {problem}")


class _WorkerOutput:
    """Shows what the workers have written since the last look."""

    def __init__(self, job_file: Path, workers: int) -> None:
        self._job_file, self._offsets = job_file, [0] * workers
        self.error: str | None = None

    def relay(self) -> None:
        for index, offset in enumerate(self._offsets):
            path = worker.output_file(self._job_file, index)
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(offset)
                lines = [line for line in file if line.endswith(b"\n")]
                self._offsets[index] += sum(map(len, lines))
                self.error = relay(lines, quiet=index > 0) or self.error

    def show_last_words(self) -> None:
        for index in range(len(self._offsets)):
            with suppress(FileNotFoundError):
                text = worker.crash_file(self._job_file, index).read_text(errors="replace")
                log.warning("Worker %d ended with:\n%s", index, text[-_LAST_CHARACTERS:])

    def blames_input(self) -> bool:
        files = [worker.status_file(self._job_file, index) for index in range(len(self._offsets))]
        return str(InputError.exit_code) in [file.read_text() for file in files if file.exists()]


def _watch(tfjob: TFJob, output: _WorkerOutput) -> str | None:
    """Returns when the job has ended, with the operator's message if it failed."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    reached: set[str] = set()
    while found := tfjob.read():
        output.relay()
        conditions = found.get("status", {}).get("conditions") or []
        holding = {c["type"]: c.get("message", "") for c in conditions if c["status"] == "True"}
        if "Succeeded" in holding:
            return None
        if "Failed" in holding:
            return f"The TFJob {tfjob.name} failed: {holding['Failed']}"
        if not conditions and time.monotonic() > deadline:
            raise PixelgateError(
                f"Nothing took up the TFJob {tfjob.name}. Is the Training Operator running?"
            )
        for condition in holding.keys() - reached:
            log.info("%s", holding[condition])
        reached |= holding.keys()
        time.sleep(POLL_SECONDS)
    raise PixelgateError(f"The TFJob {tfjob.name} was deleted before it ended.")


def _this_pod() -> list[dict]:
    """As the job's owner, so that Kubernetes deletes the job if the pod is deleted first."""
    name, uid = os.environ.get("KFP_POD_NAME"), os.environ.get("KFP_POD_UID")
    return [{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid}] if name and uid else []
