from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from pixelgate.components.common.options import Options

Side = Annotated[int, Field(ge=4, le=2048)]


class ImageOptions(Options):
    size: tuple[Side, Side] | None = None
    """What images are resized to: `224`, or width and height as `128x32`. Automatic: the usual
    size of small images, and 224 for photos."""
    channels: Literal[1, 3] | None = None
    """1 for grey, 3 for colour. Automatic: 1 if the images have no colour."""
    test_share: float = Field(0.1, gt=0, lt=1)
    """The share of images kept for the gate, where the data has no test split."""
    validation_share: float = Field(0.1, ge=0, lt=1)
    """The share kept for monitoring and calibration, where the data has no validation split."""
    max_validation: int = Field(3000, ge=1)
    """The most images that `validation_share` takes."""
    max_skipped_share: float = Field(0.02, ge=0, le=1)
    """The run stops if more than this share of the images cannot be read."""
    image_column: str | None = None
    """The column of a labels file that names the images. Automatic: found by name or content."""
    label_column: str | None = None
    """The column that holds the class. Automatic: `label`, `class` and the like."""
    split_column: str | None = None
    """The column that says train, validation or test. Automatic: found by name or content."""
    group_column: str | None = None
    """The column whose equal values keep images in one split. Automatic: `group`, `patient_id`
    and the like."""
    cache_mb: int = Field(20_480, ge=0)
    """The most decoded pixels kept on disk, so that the next run need not decode them again."""

    @field_validator("size", mode="before")
    @classmethod
    def _split_size(cls, size: Any) -> Any:
        if not isinstance(size, int | str):
            return size
        sides = str(size).lower().split("x")
        return sides * 2 if len(sides) == 1 else sides

    @model_validator(mode="after")
    def _leave_images_to_train_on(self) -> "ImageOptions":
        if self.test_share + self.validation_share >= 1:
            raise ValueError("test_share and validation_share leave nothing to train on")
        return self
