from pydantic import Field

from pixelgate.components.common.options import Options


class GateOptions(Options):
    margin: float = Field(0.01, ge=0, le=1)
    """How far a model's accuracy may fall below the served one's."""
