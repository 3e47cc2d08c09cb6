import math
import re
from typing import Annotated, Any, Literal

from pathspec import GitIgnoreSpec
from pydantic import Field, field_validator, model_validator

from pixelgate.components.common.options import Options
from pixelgate.components.images.shape import PixelRange

Side = Annotated[int, Field(ge=4, le=2048)]

FOLDERS = "folders"
"""The value of `labels` that passes over every labels file."""
NUMBERS = "numbers"
"""The value of `class_names` that passes over every list of names."""


class ImageOptions(Options):
    size: tuple[Side, Side] | None = None
    """What images are resized to: `224`, or width and height as `128x32`. Automatic: the usual
    size of small images, and 224 for photos."""
    channels: Literal[1, 3] | None = None
    """1 for grey, 3 for colour. Automatic: 1 if the images have no colour."""
    pixel_range: PixelRange | None = None
    """The values that are black and white in 16-bit and float images, as `0,4095`. Automatic: the
    served version's, or else those that the images use."""
    test_share: float = Field(0.1, gt=0, lt=1)
    """The share of images kept for the gate, where the data has no test split."""
    validation_share: float = Field(0.1, ge=0, lt=1)
    """The share kept for monitoring and calibration, where the data has no validation split."""
    max_validation: int = Field(3000, ge=1)
    """The most images that `validation_share` takes."""
    max_skipped_share: float = Field(0.02, ge=0, le=1)
    """The run stops if more than this share of the images cannot be read."""
    include: tuple[str, ...] = ()
    """Only the images that match one of these patterns are read. They are written as in
    .gitignore, and count from the data's folder."""
    exclude: tuple[str, ...] = ()
    """Files and folders to pass over, as patterns of the same kind."""
    labels: tuple[str, ...] = ()
    """The labels files to use, as patterns of the same kind; or `folders`, to use none and take the
    folders as they are. Automatic: the files that name the images."""
    label_pattern: str | None = None
    """A regular expression whose first group takes the class from an image's path."""
    group_pattern: str | None = None
    """The same for the group. Automatic: Roboflow's copies of one photo are a group."""
    image_column: str | None = None
    """The column of a labels file that names the images. Automatic: found by name or content."""
    label_column: str | None = None
    """The column that holds the class. Automatic: `label`, `class` and the like."""
    split_column: str | None = None
    """The column that says train, validation or test. Automatic: found by name or content."""
    group_column: str | None = None
    """The column whose equal values keep images in one split. Automatic: `group`, `patient_id`
    and the like."""
    class_names: str | None = None
    """The file that names numbered classes; or `numbers`, to keep the numbers. Automatic: a file
    such as classes.txt, if it fits them."""
    combined_labels: bool = False
    """Whether a cell that seems to hold several labels is one class."""
    zip_encoding: str | None = None
    """The code page of a zip's names, such as `gbk`. Automatic: UTF-8, or Western European."""
    cache_mb: int = Field(20_480, ge=0)
    """The most decoded pixels kept on disk, so that the next run need not decode them again."""

    @field_validator("size", mode="before")
    @classmethod
    def _split_size(cls, size: Any) -> Any:
        if not isinstance(size, int | str):
            return size
        sides = str(size).lower().split("x")
        return sides * 2 if len(sides) == 1 else sides

    @field_validator("pixel_range", mode="before")
    @classmethod
    def _split_range(cls, ends: Any) -> Any:
        return ends.split(",") if isinstance(ends, str) else ends

    @field_validator("pixel_range")
    @classmethod
    def _check_range(cls, ends: PixelRange | None) -> PixelRange | None:
        if ends and not -math.inf < ends.black < ends.white < math.inf:
            raise ValueError("black must be a number below white")
        return ends

    @field_validator("include", "exclude", "labels", mode="before")
    @classmethod
    def _one_or_several(cls, patterns: Any) -> Any:
        return [patterns] if isinstance(patterns, str) else patterns

    @field_validator("include", "exclude", "labels")
    @classmethod
    def _check_globs(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        GitIgnoreSpec.from_lines(patterns)
        return patterns

    @field_validator("label_pattern", "group_pattern")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError("it needs parentheses around the part to take")
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}") from None
        return pattern

    @field_validator("zip_encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError("there is no such encoding") from None
        return encoding

    @model_validator(mode="after")
    def _leave_images_to_train_on(self) -> "ImageOptions":
        if self.test_share + self.validation_share >= 1:
            raise ValueError("test_share and validation_share leave nothing to train on")
        return self
