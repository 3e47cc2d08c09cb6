"""The settings that shaped a model. They decide what retrains, and are published with it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pixelgate.components.common.progress import log
from pixelgate.components.trainer.options import ModelOptions, Scaling, TrainOptions
from pixelgate.components.trainer.plan import Plan

_PRETRAINED = ("efficientnetv2-b0", "resnet18", "resnet50")
_NETWORKS_THAT_READ = {
    "width": ("small-cnn", "fast-resnet", "mnasnet"),
    "activation": ("activations",),
    "weights": _PRETRAINED,
    "tuned_stages": _PRETRAINED,
}


def describe(
    name: str, scaling: Scaling, model: ModelOptions, train: TrainOptions, plan: Plan
) -> dict[str, dict[str, Any]]:
    """Files go by their names alone: where they lie is private, and changes no weight."""
    network = model.model_dump(mode="json") | {"name": name, "scaling": scaling}
    network |= {"file": _name(model.file), "function": _name(model.function)}
    if model.weights and Path(model.weights).is_dir():
        network["weights"] = _name(model.weights)
    unread = [key for key, readers in _NETWORKS_THAT_READ.items() if name not in readers]
    if model.file or model.function:
        unread = [*_NETWORKS_THAT_READ, "dropout"]
    for key in unread:
        if network.pop(key) != ModelOptions.model_fields[key].default:
            log.warning("model.%s has no effect on the network %s.", key, name)

    training = asdict(plan) | {"start_from": _name(train.start_from), "precision": train.precision}
    if plan.schedule != "exponential":
        del training["decay_steps"], training["decay_rate"]
    return {
        section: {key: value for key, value in values.items() if value is not None}
        for section, values in [("model", network), ("train", training)]
    }


def _name(path: str | Path | None) -> str | None:
    return Path(path).absolute().name if path else None
