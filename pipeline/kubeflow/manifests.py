"""The folder that `compile` writes: our kustomize bases, and overlays for this configuration."""

from pathlib import Path
from typing import Any

import pixelgate
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.files import replacing
from pixelgate.pipeline.kubeflow.settings import Settings
from pixelgate.pipeline.kubeflow.yaml_text import to_yaml

MANIFESTS = Path(pixelgate.__file__).with_name("manifests")
HEADER = "# Written by `pixelgate compile`, which replaces this file.\n"

_POD = "/spec/template/spec"


def manifests(settings: Settings) -> dict[str, str]:
    """Each file's text, by its path in the folder."""
    options = settings.config.kubeflow
    bases = {
        "volume": None if options.volume.claim else _volume(settings),
        "account": None if options.service_account else [],
        "tfjobs": _tfjobs(settings) if settings.config.train.workers > 1 else None,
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


def _tfjobs(settings: Settings) -> list[dict]:
    values = {"/subjects/0/name": settings.service_account}
    return [_patch("RoleBinding", "pixelgate-tfjobs", values)]


def _mysql(settings: Settings) -> list[dict]:
    secret = settings.config.kubeflow.mysql.secret
    values = {f"{_POD}/containers/0/env/{n}/valueFrom/secretKeyRef/name": secret for n in (0, 1)}
    return [_patch("StatefulSet", "pixelgate-mysql", values)]


def _shell(settings: Settings) -> list[dict]:
    pull_secret = settings.config.kubeflow.image_pull_secret
    values = {
        f"{_POD}/containers/0/image": settings.image,
        f"{_POD}/volumes/0/persistentVolumeClaim/claimName": settings.claim,
        f"{_POD}/imagePullSecrets": pull_secret and [{"name": pull_secret}],
    }
    return [_patch("Deployment", "pixelgate-shell", values)]


def _serving(settings: Settings) -> str:
    """Named and labelled for the model, so that several can share a namespace."""
    config = settings.config
    variables = {"MODEL_NAME": config.name, "MODEL_BASE_PATH": str(config.workdir / "serving")}
    env = [{"name": name, "value": value} for name, value in variables.items()]
    pod = {
        "containers": [{"name": "serving", "env": env}],
        "volumes": [{"name": "pixelgate", "persistentVolumeClaim": {"claimName": settings.claim}}],
    }
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "pixelgate-serving"},
        "spec": {"template": {"spec": pod}},
    }
    return _kustomization(
        resources=["../bases/serving/base"],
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
