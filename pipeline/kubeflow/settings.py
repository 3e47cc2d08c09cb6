"""A configuration as the pods see it: the one source of names and paths on the cluster."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel

from pixelgate.components.common.buckets import is_uri
from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import log
from pixelgate.components.example_gen.sources import locate
from pixelgate.components.learning.options import SERVED
from pixelgate.components.pusher.options import PublishOptions
from pixelgate.pipeline.config.loading import load_options
from pixelgate.pipeline.config.schema import Config

MOUNT = Path("/mnt/pixelgate")

# Argo puts the settings twice into one variable, inside three layers of JSON. Linux allows a
# variable 128 KB, and a pod with a longer one cannot start.
_MOST_ESCAPED_CHARACTERS = 45_000
_IMAGE = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_.:/@]*")
_SECRET_NAME = re.compile("secret|password|token|access_key|connection_string", re.IGNORECASE)
# Argo, Kubernetes and Kubeflow's local runner would each rewrite one of these.
_ESCAPES = {"{{": r"{\u007b", "$": r"\u0024", "python3": r"python\u0033"}


class Settings(BaseModel):
    config: Config
    image: str
    model_source: str | None = None
    """The text of the file that `model.function` names."""

    @classmethod
    def load(cls, source: str | Path | None, overrides: Iterable[str], image: str) -> "Settings":
        if not _IMAGE.fullmatch(image):
            raise InputError(f"--image {image!r} is not an image's name, such as team/pixelgate:1.")
        overrides = list(overrides)
        here = Config.load(source, overrides)
        _refuse_secrets(here)
        _refuse_tracking_in_a_pod(here.tracking.mlflow_uri)
        config = _on_cluster(load_options(Config, source, overrides, anchor=False), here)
        settings = cls(config=config, image=image, model_source=_model_source(here))
        escaped = json.dumps(json.dumps(json.dumps(settings.as_parameter())))
        if len(escaped) > _MOST_ESCAPED_CHARACTERS:
            raise InputError(
                "The configuration and the file of model.function are too long for a pod, which "
                "takes about 30 KB. Install the file in the image, and name it as module:function."
            )
        return settings

    def as_parameter(self) -> str:
        """JSON, less `data` and `workdir`, which are the pipeline's own parameters."""
        exclude = {"config": {"data", "workdir"}}
        values = self.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
        text = json.dumps(values, sort_keys=True)
        for special, escaped in _ESCAPES.items():
            text = text.replace(special, escaped)
        return text

    @property
    def slug(self) -> str:
        """The model's name as Kubernetes allows it. Different names stay different."""
        name = self.config.name
        slug = name.lower().replace("_", "-")[:24].rstrip("-")
        return slug if slug == name else f"{slug}-{digest(name)[:6]}"

    @property
    def pipeline_name(self) -> str:
        return f"pixelgate-{self.slug}"

    @property
    def claim(self) -> str:
        return self.config.kubeflow.volume.claim or "pixelgate"


def _on_cluster(typed: Config, here: Config) -> Config:
    """`here` is the same configuration with its paths found on this machine."""
    data = typed.data or "data"
    is_path = Path(locate(data, MOUNT)).is_absolute()
    workdir = typed.workdir if "workdir" in typed.model_fields_set else "work"

    model: dict[str, Any] = {}
    if typed.model.file:
        model["file"] = _on_volume("model.file", typed.model.file)
    if typed.model.function:
        model["function"] = Path(typed.model.function).name
    if typed.model.weights and Path(str(here.model.weights)).is_dir():
        model["weights"] = str(_on_volume("model.weights", typed.model.weights))

    train: dict[str, Any] = {}
    if typed.train.start_from not in (None, SERVED):
        train["start_from"] = str(_on_volume("train.start_from", str(typed.train.start_from)))
    gpus = typed.kubeflow.trainer.gpus
    if typed.train.device == ("cpu" if gpus else "gpu"):
        raise InputError(
            f"train.device is {typed.train.device}, but kubeflow.trainer.gpus is {gpus}."
        )
    if gpus:
        train["device"] = "gpu"  # An image without CUDA must fail, not leave the GPUs idle.

    publish = typed.publish
    if publish.to and not is_uri(publish.to):
        publish = PublishOptions(to=str(_on_volume("publish.to", publish.to)))

    return typed.model_copy(
        update={
            "publish": publish,
            "data": str(_on_volume("data", data)) if is_path else data,
            "workdir": _on_volume("workdir", workdir),
            "model": typed.model.model_copy(update=model),
            "train": typed.train.model_copy(update=train),
        }
    )


def _on_volume(key: str, typed: str | Path) -> Path:
    """The volume stands in for the folder that relative paths count from."""
    path = Path(os.path.normpath(MOUNT / typed))
    outside = not path.is_relative_to(MOUNT)
    if str(typed).startswith("~") or (outside and not Path(typed).is_absolute()):
        raise InputError(
            f"{key}: {typed} is on this machine, and the pods see only the volume. "
            f"Give a path under {MOUNT}, or relative to it."
        )
    if re.search(r"\{\{|\$[($]", str(path)):
        raise InputError(f"{key}: the cluster would expand part of {typed} as a variable.")
    if outside:
        log.warning("%s: %s is not on the volume, which the pods mount at %s.", key, path, MOUNT)
    return path


def _model_source(config: Config) -> str | None:
    file = (config.model.function or "").rpartition(":")[0]
    if not file.endswith(".py"):
        return None
    try:
        return Path(file).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"model.function: cannot read {file}: {error}") from None


def _refuse_secrets(config: Config) -> None:
    tracking = urlsplit(config.tracking.mlflow_uri or "")
    flags = [text.partition("=")[0] for text in config.beam_args if text.startswith("--")]
    holders = {
        "tracking.mlflow_uri": "@" in tracking.netloc or _SECRET_NAME.search(tracking.query),
        "beam_args": any(map(_SECRET_NAME.search, flags)),
    }
    for key, holds_one in holders.items():
        if holds_one:
            raise InputError(
                f"{key} holds a credential, which everyone who sees the pipeline could read. "
                "Pass it as an environment variable, with kubeflow.secrets."
            )


def _refuse_tracking_in_a_pod(uri: str | None) -> None:
    if not uri or uri == "databricks":
        return
    scheme, _, path, *_ = urlsplit(uri)
    path = path.removeprefix("/") if scheme == "sqlite" else path
    if scheme in ("", "file", "sqlite") and not Path(path).is_relative_to(MOUNT):
        raise InputError(
            f"tracking.mlflow_uri: {uri} would vanish with the Trainer's pod. "
            f"Give a server, or an absolute path under {MOUNT}."
        )
