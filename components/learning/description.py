"""The settings that shaped a model. They decide what retrains, and are published with it."""

from dataclasses import asdict
from typing import Any

from pixelgate.components.common.progress import log
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import Plan
from pixelgate.components.learning.recipe import file_name, recipe_of, without_folders
from pixelgate.components.networks.network import Network
from pixelgate.components.networks.options import ModelOptions, Scaling

_READ_BY_SOME = (
    "width",
    "activation",
    "weights",
    "tuned_stages",
    "dropout",
    "resolution",
    "readout",
    "ridge",
)


def describe(
    network: Network, scaling: Scaling, model: ModelOptions, train: TrainOptions, plan: Plan
) -> dict[str, dict[str, Any]]:
    """By section. Settings that are unset, or that change nothing, are left out."""
    settings = {"model": model_settings(network, scaling, model)}
    if not model.is_frozen:
        return settings | {"train": _without_unset(_train_settings(train, plan))}
    for key in recipe_of(ModelOptions(), train):
        if key.startswith("train."):
            log.warning("%s has no effect on a frozen network.", key)
    return settings | {"train": {}}


def model_settings(network: Network, scaling: Scaling, model: ModelOptions) -> dict[str, Any]:
    settings = without_folders(model).model_dump(mode="json")
    settings |= {"name": network.name, "scaling": scaling}
    for key in _READ_BY_SOME:
        if key in network.reads:
            continue
        given = settings.pop(key)
        if given != ModelOptions.model_fields[key].default:
            log.warning("model.%s has no effect on the network %s.", key, network.name)
    return _without_unset(settings)


def with_plan(settings: dict[str, dict[str, Any]], plan: Plan) -> dict[str, dict[str, Any]]:
    """What `describe` gave, with the values of another plan."""
    planned = {key: value for key, value in asdict(plan).items() if key in settings["train"]}
    return settings | {"train": settings["train"] | planned}


def _train_settings(train: TrainOptions, plan: Plan) -> dict[str, Any]:
    if plan.optimizer == "muon" and train.weight_decay:
        log.warning(
            "With muon, train.weight_decay acts only on the last layer: the other kernels keep "
            "their norm. With train.optimizer=adamw it acts on all."
        )
    settings = asdict(plan)
    settings["start_from"] = file_name(train.start_from) if train.start_from else None
    settings["precision"] = train.precision
    if plan.schedule != "exponential":
        del settings["decay_steps"], settings["decay_rate"]
    return settings


def _without_unset(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}
