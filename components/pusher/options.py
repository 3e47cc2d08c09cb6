from pydantic import Field

from pixelgate.components.common.options import Options


class RetentionOptions(Options):
    versions: int = Field(5, ge=2)
    """Published versions to keep, the served one included."""
