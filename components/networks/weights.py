"""Pretrained weights, from the Hugging Face hub or a folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.networks.options import WEIGHTS_FILE

Tensors = Mapping[str, np.ndarray]
"""A file of weights, by timm's names."""


class NoWeightsError(PixelgateError):
    """The hub cannot be reached, and its cache lacks the file."""


def weights_file(source: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(source).is_dir():
        return Path(source, WEIGHTS_FILE)
    try:
        cached = try_to_load_from_cache(source, WEIGHTS_FILE, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(source, WEIGHTS_FILE, revision=revision))
    except Exception as error:  # The hub's client raises its own, its transport's and OSError.
        raise NoWeightsError(
            f"Cannot get {WEIGHTS_FILE} of {source} from the Hugging Face hub "
            f"({type(error).__name__}). Connect once, or set model.weights to a folder with it."
        ) from error


@contextmanager
def reading_weights(source: str, revision: str | None = None) -> Iterator[Tensors]:
    """Turns a tensor that is missing, or of the wrong shape, into an error that names the file."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = weights_file(source, revision)
    try:
        yield load_file(path)
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"model.weights: {path} does not fit this network: {error}") from None
