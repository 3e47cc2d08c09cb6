from pydantic import Field

from pixelgate.components.common.options import Options
from pixelgate.components.serving.formats import GRAPH_MEGAPIXELS

DEFAULT_NAME = "classifier"

# The client's defaults.
BATCH_SIZE = 64
TIMEOUT_SECONDS = 60


class ExportOptions(Options):
    max_megapixels: float = Field(GRAPH_MEGAPIXELS, gt=0)
    """The exported model refuses an image that would decode to more pixels than this. A large
    JPEG is scaled down as it is decoded, and may have four times as many unless progressive."""
