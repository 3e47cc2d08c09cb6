"""The settings that shaped a model. They decide what retrains, and are published with it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pixelgate.components.common.progress import log
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.plan import Plan
from pixelgate.components.networks.network import Network
from pixelgate.components.networks.options import ModelOptions, Scaling

_READ_BY_SOME = ("width", "activation", "weights", "tuned_stages", "dropout")


def describe(
    network: Network, scaling: Scaling, model: ModelOptions, train: TrainOptions, plan: Plan
) -> dict[str, dict[str, Any]]:
    """Files go by their names alone: where they lie is private, and changes no weight."""
    shaping = model.model_dump(mode="json") | {"name": network.name, "scaling": scaling}
    shaping |= {"file": _name(model.file), "function": _name(model.function)}
    if model.weights and Path(model.weights).is_dir():
        shaping["weights"] = _name(model.weights)
    for key in _READ_BY_SOME:
        if key not in network.reads and shaping.pop(key) != ModelOptions.model_fields[key].default:
            log.warning("model.%s has no effect on the network %s.", key, network.name)

    training = asdict(plan) | {"start_from": _name(train.start_from), "precision": train.precision}
    if plan.schedule != "exponential":
        del training["decay_steps"], training["decay_rate"]
    return {
        section: {key: value for key, value in values.items() if value is not None}
        for section, values in [("model", shaping), ("train", training)]
    }


def _name(path: str | Path | None) -> str | None:
    return Path(path).absolute().name if path else None
