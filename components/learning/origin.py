"""Tells the options that the user chose for a model from those that were left to us."""

from typing import Any

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.model.origin import Origin
from pixelgate.components.networks.options import ModelOptions

# They shape the weights, but `resolved` has only what follows from them.
_INDIRECT = {"epochs", "max_steps", "warmup_share", "scale_learning_rate"}
_PATHS = {"file", "function", "weights", "start_from"}


def trace_origin(
    data: DataSummary,
    model: ModelOptions,
    train: TrainOptions,
    resolved: dict[str, dict[str, Any]],
    user_files: str,
    replicas: int,
) -> Origin:
    """`resolved` holds the settings that shape the weights, with paths cut down to names.

    `user_files` is the digest of what those paths hold.
    """
    options: dict[str, Any] = {"files": user_files}
    if train.scale_learning_rate:
        options["replicas"] = replicas
    for section, given in [("model", model), ("train", train)]:
        for key, value in given.model_dump(mode="json", exclude_defaults=True).items():
            if key in resolved[section] or key in _INDIRECT:
                options[f"{section}.{key}"] = resolved[section][key] if key in _PATHS else value
    return Origin(data=[*filter(None, [data.fingerprint, data.given_fingerprint])], options=options)
