"""Keeps an image classifier fresh in production."""

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.pipeline.config import Config
from pixelgate.pipeline.dag import create_pipeline
from pixelgate.pipeline.local import run
from pixelgate.pipeline.result import RunResult

__all__ = ["Config", "InputError", "PixelgateError", "RunResult", "create_pipeline", "run"]
