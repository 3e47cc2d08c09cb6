from typing import Annotated, Literal

from pydantic import Field

from pixelgate.components.common.options import ONE_OR_MANY, Options
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS

Format = Literal["onnx", "onnx-int8", "litert", "litert-int8", "keras"]

FILE_NAMES: dict[Format, str] = {
    "onnx": "model.onnx",
    "onnx-int8": "model-int8.onnx",
    "litert": "model.tflite",
    "litert-int8": "model-int8.tflite",
    "keras": "model.keras",
}


class ExportOptions(Options):
    max_megapixels: float = Field(GRAPH_MEGAPIXELS, gt=0)
    """The exported model refuses an image that would decode to more pixels than this. A large
    JPEG is scaled down as it is decoded, and may have four times as many unless progressive."""
    formats: Annotated[tuple[Format, ...], ONE_OR_MANY] = ()
    """Files for other runtimes, to put in each version's `assets.extra`: any of `onnx`,
    `onnx-int8`, `litert`, `litert-int8` and `keras`."""
