from pydantic import Field

from pixelgate.components.common.options import Options


class ExportOptions(Options):
    max_megapixels: float = Field(64, gt=0)
    """The exported model refuses an image that would decode to more pixels than this. JPEGs
    are decoded at down to an eighth of their width, and count at that size."""
