"""The folder that `compile` writes: our kustomize bases, and overlays for this configuration."""

from pathlib import Path
from typing import Any

import pixelgate
from pixelgate.components.common.buckets import is_uri
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.files import replacing
from pixelgate.pipeline.kubeflow.pods import secret_variables
from pixelgate.pipeline.kubeflow.settings import MOUNT, Settings
from pixelgate.pipeline.kubeflow.yaml_text import to_yaml

MANIFESTS = Path(pixelgate.__file__).with_name("manifests")
HEADER = "# Written by `pixelgate compile`, which replaces this file.\n"

_POD = "/spec/template/spec"
_OF_STORES = ("AWS_", "GOOGLE_")


def manifests(settings: Settings) -> dict[str, str]:
    """Each file's text, by its path in the folder."""
    options = settings.config.kubeflow
    bases = {
        "volume": None if options.volume.claim else _volume(settings),
        "workers": _workers(settings) if settings.config.train.workers > 1 else None,
        "mysql": None if options.mysql.host else _mysql(settings),
        "shell": _shell(settings),
    }
    used = {name: patches for name, patches in bases.items() if patches is not None}
    files = {
        f"bases/{path.relative_to(MANIFESTS)}": path.read_text()
        for name in [*used, "serving"]
        for path in sorted((MANIFESTS / name).rglob("*.*"))
    }
    files["serving/kustomization.yaml"] = _serving(settings)
    if is_uri(settings.config.publish.to):
        files["serving-from-bucket/kustomization.yaml"] = _serving_from_bucket(settings)
    files["kustomization.yaml"] = _kustomization(
        resources=[*(f"bases/{name}" for name in used), "serving"],
        patches=[patch for patches in used.values() for patch in patches],
    )
    return files


def write_folder(folder: Path, files: dict[str, str]) -> None:
    """Replaces only files that we wrote: the user's configuration may be a pipeline.yaml too."""
    try:
        for name in files:
            path = folder / name
            if path.exists() and not path.read_bytes().startswith(HEADER.strip().encode()):
                raise InputError(f"{path} is not from `pixelgate compile`. Choose another folder.")
        for name, text in files.items():
            with replacing(folder / name) as file:
                file.write((HEADER + text).encode())
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _volume(settings: Settings) -> list[dict]:
    volume = settings.config.kubeflow.volume
    values = {
        "/spec/resources/requests/storage": f"{volume.size_gb}G",
        "/spec/storageClassName": volume.storage_class,
    }
    return [_patch("PersistentVolumeClaim", "pixelgate", values)]


def _workers(settings: Settings) -> list[dict]:
    if not (account := settings.config.kubeflow.service_account):
        return []
    values = {"/subjects": [{"kind": "ServiceAccount", "name": account}]}
    return [_patch("RoleBinding", "pixelgate-workers", values)]


def _mysql(settings: Settings) -> list[dict]:
    secret = settings.config.kubeflow.mysql.secret
    values = {f"{_POD}/containers/0/env/{n}/valueFrom/secretKeyRef/name": secret for n in (0, 1)}
    return [_patch("StatefulSet", "pixelgate-mysql", values)]


def _shell(settings: Settings) -> list[dict]:
    pull_secret = settings.config.kubeflow.image_pull_secret
    values = {
        f"{_POD}/containers/0/image": settings.image,
        # A rollback is copied to publish.to as well.
        f"{_POD}/containers/0/env": secret_variables(settings.config.kubeflow.secrets),
        f"{_POD}/volumes/0/persistentVolumeClaim/claimName": settings.claim,
        f"{_POD}/imagePullSecrets": pull_secret and [{"name": pull_secret}],
    }
    return [_patch("Deployment", "pixelgate-shell", values)]


def _serving(settings: Settings) -> str:
    config = settings.config
    variables = {"MODEL_NAME": config.name, "MODEL_BASE_PATH": str(config.workdir / "serving")}
    env = [{"name": name, "value": value} for name, value in variables.items()]
    pod = {
        "containers": [{"name": "serving", "env": env}],
        "volumes": [{"name": "pixelgate", "persistentVolumeClaim": {"claimName": settings.claim}}],
    }
    return _server("base", pod, settings)


def _serving_from_bucket(settings: Settings) -> str:
    config, options = settings.config, settings.config.kubeflow
    source = str(config.publish.to).replace("$", "$$")  # Kubernetes expands $(NAME).
    credentials = {
        name: secret for name, secret in options.secrets.items() if name.startswith(_OF_STORES)
    }
    follower = {
        "name": "follow",
        "image": settings.image,
        "args": [source, str(MOUNT / "serving"), "--name", config.name],
        "env": secret_variables(credentials),
    }
    server = {"name": "serving", "env": [{"name": "MODEL_NAME", "value": config.name}]}
    pod: dict[str, Any] = {"containers": [server, follower]}
    if options.image_pull_secret:
        pod["imagePullSecrets"] = [{"name": options.image_pull_secret}]
    return _server("bucket", pod, settings)


def _server(base: str, pod: dict, settings: Settings) -> str:
    """Named and labelled for the model, so that several can share a namespace."""
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "pixelgate-serving"},
        "spec": {"template": {"spec": pod}},
    }
    return _kustomization(
        resources=[f"../bases/serving/{base}"],
        nameSuffix=f"-{settings.slug}",
        labels=[{"pairs": {"app.kubernetes.io/instance": settings.slug}, "includeSelectors": True}],
        patches=[{"patch": to_yaml(deployment)}],
    )


def _patch(kind: str, name: str, values: dict[str, Any]) -> dict:
    changes = [{"op": "add", "path": path, "value": v} for path, v in values.items() if v]
    return {"target": {"kind": kind, "name": name}, "patch": to_yaml(changes)}


def _kustomization(**fields: Any) -> str:
    head = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
    return to_yaml(head | fields)
