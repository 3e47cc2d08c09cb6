"""The user's own files that training reads. Editing one must retrain."""

import importlib.util
from pathlib import Path

from pixelgate.components.common.digests import digest, file_digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.learning.options import SERVED, TrainOptions
from pixelgate.components.networks.options import WEIGHTS_FILE, ModelOptions


def user_files(model: ModelOptions, train: TrainOptions) -> dict[str, Path]:
    """By the key that names each."""
    paths = {}
    if model.file:
        paths["model.file"] = model.file
    if model.function:
        paths["model.function"] = _source_file(model.function.rpartition(":")[0])
    if model.weights and Path(model.weights).is_dir():
        paths["model.weights"] = Path(model.weights, WEIGHTS_FILE)
    if train.start_from and train.start_from != SERVED:
        paths["train.start_from"] = Path(train.start_from)
    return paths


def user_files_digest(model: ModelOptions, train: TrainOptions) -> str:
    return digest([_content(key, path) for key, path in user_files(model, train).items()])


def _content(key: str, path: Path) -> list[str]:
    if not path.exists():
        raise InputError(f"{key}: there is no file {path}.")
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return list(map(file_digest, files))


def _source_file(module: str) -> Path:
    if module.endswith(".py"):
        return Path(module)
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        spec = None
    if spec is None or spec.origin is None:
        raise InputError(f"model.function: Python finds no module {module!r}.")
    return Path(spec.origin)
