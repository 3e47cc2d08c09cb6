"""Keeps an image classifier fresh in production."""

import importlib
from typing import TYPE_CHECKING, Any

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.dag import create_pipeline
from pixelgate.pipeline.runner.local import run
from pixelgate.pipeline.runner.result import RunResult

if TYPE_CHECKING:
    from pixelgate.components.serving.client import Client
    from pixelgate.components.serving.prediction import Prediction

__all__ = [
    "Client",
    "Config",
    "InputError",
    "PixelgateError",
    "Prediction",
    "RunResult",
    "create_pipeline",
    "run",
]


def __getattr__(name: str) -> Any:
    """The client brings NumPy and the image codecs, which `--help` should not wait for."""
    if name not in ("Client", "Prediction"):
        raise AttributeError(f"module 'pixelgate' has no attribute '{name}'")
    return getattr(importlib.import_module("pixelgate.components.serving.client"), name)
