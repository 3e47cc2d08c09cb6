from pydantic import Field

from pixelgate.components.common.options import Options


class PublishOptions(Options):
    to: str | None = Field(None, min_length=1)
    """A folder, `s3://BUCKET/PATH` or `gs://BUCKET/PATH`. Each version and each rollback is
    copied to `NAME/VERSION` in it."""


class NotifyOptions(Options):
    published: bool = False
    """Also sends an alert for each new version, to the URLs in `PIXELGATE_NOTIFY`."""


class RetentionOptions(Options):
    versions: int = Field(5, ge=2)
    """Published versions to keep, the served one included."""
    runs: int = Field(30, ge=1)
    """Runs whose report, log and TensorBoard curves are kept."""
    artifacts: int = Field(3, ge=1)
    """Outputs of each step, and trainings' checkpoints, to keep. The last used stay."""
    metadata_mb: float = Field(32, gt=0)
    """The size at which the SQLite file of ML Metadata is set aside for a new one."""
