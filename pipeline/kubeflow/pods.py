"""What each pod is given: resources, a place, the volume and secrets.

These are plain fields of Kubeflow's formats, since what the SDK writes for them varies with its
version: one writes GPUs in a spelling that older servers drop, another has no tolerations.
"""

from typing import Any

from pydantic.alias_generators import to_snake

from pixelgate.components.pusher import STEP as PUSHER
from pixelgate.components.trainer import STEP as TRAINER
from pixelgate.components.tuner import STEP as TUNER
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.kubeflow.mysql import credential_secrets
from pixelgate.pipeline.kubeflow.options import Resources, TrainerResources
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings

GPU = "nvidia.com/gpu"
VERDICT = "verdict"
SHARED_MEMORY = "/dev/shm"
"""NCCL needs more there than the 64 MB that a container gets."""

_ONLY_LOADING_TFX = Resources(cpu=0.25, memory_gb=2)
_CONVERTING = {"memory_gb": 12}  # Converters hold dozens of copies of the weights.
_READING_THE_OUTCOME = Resources(cpu=0.1, memory_gb=0.5)


def task_resources(config: Config, task: str) -> Resources:
    if task == VERDICT:
        return _READING_THE_OUTCOME
    if task == TRAINER.name.lower() and trains_in_workers(config):
        return _ONLY_LOADING_TFX
    if task == TUNER.name.lower():  # To choose, it embeds and trains.
        is_settled = config.model.rules_out_dinov2 or trains_in_workers(config)
        may_choose = config.tune.searches or not is_settled
        return config.kubeflow.trainer if may_choose else _ONLY_LOADING_TFX
    if task == PUSHER.name.lower() and config.export.formats:
        given = config.kubeflow.pusher.model_dump(exclude_unset=True)
        return Resources(**_CONVERTING | given)
    return getattr(config.kubeflow, to_snake(task))


def trains_in_workers(config: Config) -> bool:
    """A frozen network's head is fitted in the step's own pod."""
    return config.train.workers > 1 and not config.model.is_frozen


def resource_spec(resources: Resources) -> dict:
    """Each amount in both spellings: the number for older servers, and the text for newer."""
    memory = memory_quantity(resources)
    spec: dict[str, Any] = {
        "cpuRequest": resources.cpu,
        "memoryRequest": resources.memory_gb,
        "memoryLimit": resources.memory_gb,
        "resourceCpuRequest": f"{resources.cpu:g}",
        "resourceMemoryRequest": memory,
        "resourceMemoryLimit": memory,
    }
    if isinstance(resources, TrainerResources) and resources.gpus:
        gpus = str(resources.gpus)
        spec["accelerator"] = {
            "type": GPU,
            "count": gpus,
            "resourceType": GPU,
            "resourceCount": gpus,
        }
    return spec


def kubernetes_spec(settings: Settings, resources: Resources) -> dict:
    options = settings.config.kubeflow
    secrets = _secret_keys(options.secrets | credential_secrets(options.mysql))
    spec: dict[str, Any] = {
        "pvcMount": [{"constant": settings.claim, "mountPath": str(MOUNT)}],
        "secretAsEnv": [
            {"secretName": secret, "keyToEnv": [{"secretKey": key, "envVar": variable}]}
            for variable, secret, key in secrets
        ],
    }
    if options.image_pull_secret:
        spec["imagePullSecret"] = [{"secretName": options.image_pull_secret}]
    if isinstance(resources, TrainerResources):
        if resources.gpus > 1:
            spec["emptyDirMounts"] = [
                {"volumeName": "shared-memory", "mountPath": SHARED_MEMORY, "medium": "Memory"}
            ]
        if resources.node_selector:
            spec["nodeSelector"] = {"labels": resources.node_selector}
        if resources.tolerations:
            spec["tolerations"] = tolerations(resources)
    return spec


def memory_quantity(resources: Resources) -> str:
    return f"{resources.memory_gb:g}G"


def tolerations(resources: TrainerResources) -> list[dict]:
    return [toleration.model_dump(exclude_none=True) for toleration in resources.tolerations]


def secret_variables(secrets: dict[str, str]) -> list[dict]:
    """A container's `env`."""
    return [
        {"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
        for variable, secret, key in _secret_keys(secrets)
    ]


def _secret_keys(secrets: dict[str, str]) -> list[list[str]]:
    """Each is a variable, its Secret, and its key there."""
    return [[variable, *source.split("/")] for variable, source in sorted(secrets.items())]
