"""Tells the options that the user chose for a model from those that were left to us."""

from pathlib import Path

from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.learning.user_files import user_files, user_files_digest
from pixelgate.components.model.choice import Settings
from pixelgate.components.model.identity import Recipe
from pixelgate.components.networks.options import ModelOptions

# They say where, how often and how quickly work is done, and not what is to be learnt.
OPERATIONAL = {
    "warm_start",
    "checkpoint_steps",
    "checkpoint_seconds",
    "keep_checkpoints",
    "device",
    "workers",
    "join_seconds",
    "intra_op_threads",
    "inter_op_threads",
    "memory_growth",
    "xla",
    "memory_mb",
}


def recipe_of(model: ModelOptions, train: TrainOptions) -> Recipe:
    chosen = {
        "model": without_folders(model).model_dump(mode="json", exclude_defaults=True),
        "train": train.model_dump(mode="json", exclude_defaults=True, exclude=OPERATIONAL),
    }
    recipe = {
        f"{section}.{key}": value
        for section, options in chosen.items()
        for key, value in options.items()
    }
    if train.start_from:
        recipe["train.start_from"] = file_name(train.start_from)
    if user_files(model, train):
        recipe["files"] = user_files_digest(model, train)
    return recipe


def with_settings(
    model: ModelOptions, train: TrainOptions, settings: Settings
) -> tuple[ModelOptions, TrainOptions]:
    """The options, with the Tuner's settings on top."""
    sections = {"model": model.model_dump(), "train": train.model_dump()}
    for dotted, value in settings.items():
        section, _, key = dotted.partition(".")
        sections[section][key] = value
    return ModelOptions(**sections["model"]), TrainOptions(**sections["train"])


def without_folders(model: ModelOptions) -> ModelOptions:
    """Files go by their names alone: where they lie is private, and changes no weight."""
    names: dict[str, object] = {}
    if model.file:
        names["file"] = Path(file_name(model.file))
    if model.function:
        names["function"] = file_name(model.function)
    if model.weights and Path(model.weights).is_dir():
        names["weights"] = file_name(model.weights)
    return model.model_copy(update=names)


def file_name(path: str | Path) -> str:
    return Path(path).absolute().name
