from pydantic import Field

from pixelgate.components.common.options import Options
from pixelgate.components.images.formats import GRAPH_MEGAPIXELS


class ExportOptions(Options):
    max_megapixels: float = Field(GRAPH_MEGAPIXELS, gt=0)
    """The exported model refuses an image that would decode to more pixels than this. A large
    JPEG is scaled down as it is decoded, and may have four times as many unless progressive."""
