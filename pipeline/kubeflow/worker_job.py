"""The Kubernetes Job of several workers. It is a plain indexed one, which needs no operator."""

import os
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

from kubernetes import client
from kubernetes.config.incluster_config import InClusterConfigLoader
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.pipeline.kubeflow import pods, worker
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SERVICE = "pixelgate-workers"
"""The headless Service in the manifests, which gives each worker a host name."""
POLL_SECONDS = 3.0
PATIENCE_SECONDS = 300.0
"""For a job to get its pods, and for an old job's pods to go."""

_PORT = 2222
# A sidecar would keep the pod from ending. Istio reads the label; older ones, the annotation.
_NO_SIDECAR = {"sidecar.istio.io/inject": "false"}
_APPLY = "Apply the manifests compiled with this train.workers."
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)


def check_cluster(settings: Settings) -> None:
    """Raises now if the Trainer could not start its workers later."""
    WorkerJob(manifest(settings, Path("job.json"))).rehearse()


def manifest(settings: Settings, job_file: Path) -> dict:
    config = settings.config
    # The same for every run of the model, so that the next finds what a killed one left.
    name = f"{settings.pipeline_name}-{digest(str(config.workdir))[:6]}"
    addresses = [f"{name}-{index}.{SERVICE}:{_PORT}" for index in range(config.train.workers)]
    command = ["python3", "-m", worker.__name__, str(job_file), *addresses]
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "ownerReferences": _this_pod()},
        "spec": {
            "completionMode": "Indexed",
            "completions": config.train.workers,
            "parallelism": config.train.workers,
            "backoffLimit": 0,  # Workers train in step, so they can only start again together.
            "ttlSecondsAfterFinished": 3600,
            "template": {
                "metadata": {
                    "labels": {"app.kubernetes.io/name": SERVICE, **_NO_SIDECAR},
                    "annotations": _NO_SIDECAR,
                },
                "spec": _pod(settings, command),
            },
        },
    }


def _pod(settings: Settings, command: list[str]) -> dict:
    options = settings.config.kubeflow
    resources = options.trainer
    limits = {"memory": pods.memory_quantity(resources)}
    if resources.gpus:
        limits[pods.GPU] = str(resources.gpus)
    container = {
        "name": "worker",
        "image": settings.image,
        "command": command,
        "env": pods.secret_variables(options.secrets),
        "resources": {"requests": {"cpu": f"{resources.cpu:g}"}, "limits": limits},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [
            {"name": "pixelgate", "mountPath": str(MOUNT)},
            {"name": "shared-memory", "mountPath": pods.SHARED_MEMORY},
        ],
    }
    pod = {
        "restartPolicy": "Never",
        "subdomain": SERVICE,
        "automountServiceAccountToken": False,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "nodeSelector": resources.node_selector,
        "tolerations": pods.tolerations(resources),
        "containers": [container],
        "volumes": [
            {"name": "pixelgate", "persistentVolumeClaim": {"claimName": settings.claim}},
            {"name": "shared-memory", "emptyDir": {"medium": "Memory"}},
        ],
    }
    if options.service_account:
        pod["serviceAccountName"] = options.service_account
    if options.image_pull_secret:
        pod["imagePullSecrets"] = [{"name": options.image_pull_secret}]
    return pod


def _this_pod() -> list[dict]:
    """As the job's owner, so that Kubernetes deletes the job if the pod is deleted first."""
    name, uid = os.environ.get("KFP_POD_NAME"), os.environ.get("KFP_POD_UID")
    return [{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": uid}] if name and uid else []


class WorkerJob:
    """One job in this pod's namespace."""

    def __init__(self, body: dict) -> None:
        self._body, self.name = body, body["metadata"]["name"]
        configuration = client.Configuration()
        configuration.retries = Retry(8, backoff_factor=1, status_forcelist=(500, 502, 503, 504))
        InClusterConfigLoader(str(ACCOUNT / "token"), str(ACCOUNT / "ca.crt")).load_and_set(
            configuration
        )
        self._api = client.ApiClient(configuration)
        self._jobs = client.BatchV1Api(self._api)
        self._namespace = (ACCOUNT / "namespace").read_text()

    def rehearse(self) -> None:
        """Asks the cluster for all that training will, as dry runs, which change nothing."""
        if not self._call(client.CoreV1Api(self._api).read_namespaced_service, name=SERVICE):
            raise InputError(
                f"train.workers is above 1, but there is no Service {SERVICE}. {_APPLY}"
            )
        self._call(self._jobs.delete_namespaced_job, name=self.name, dry_run="All")
        if not self.status():
            self._call(self._jobs.create_namespaced_job, body=self._body, dry_run="All")

    def replace(self) -> None:
        """Waits until an earlier job's workers are gone, since they write the same checkpoints."""
        self.delete()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.status():
            if time.monotonic() > deadline:
                raise PixelgateError(f"The earlier Job {self.name} does not go away.")
            time.sleep(POLL_SECONDS)
        self._call(self._jobs.create_namespaced_job, body=self._body)
        log.info("Created the Job %s.", self.name)

    def status(self) -> client.V1JobStatus | None:
        """None if there is no such job."""
        job = self._call(self._jobs.read_namespaced_job, name=self.name)
        return job.status if job else None

    def delete(self) -> None:
        self._call(
            self._jobs.delete_namespaced_job, name=self.name, propagation_policy="Foreground"
        )

    def _call(self, method: Callable, **arguments: Any) -> Any:
        try:
            return method(namespace=self._namespace, _request_timeout=(10, 60), **arguments)
        except client.ApiException as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            problem = error.body or error.reason
            if error.status in _REFUSALS:
                raise InputError(
                    f"The cluster refuses the workers' Job {self.name}: {problem} {_APPLY}"
                ) from None
        except HTTPError as error:
            problem = error
        raise PixelgateError(f"Cannot manage the workers' Job {self.name}: {problem}")
