from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from pixelgate.components.common.options import Options

NetworkName = Literal[
    "small-cnn",
    "fast-resnet",
    "fast-resnet-l",
    "dinov2-small",
    "efficientnetv2-b0",
    "resnet18",
    "resnet50",
    "cnn",
    "lenet",
    "activations",
    "mlp",
    "mnasnet",
]
Scaling = Literal["standard", "unit", "symmetric", "raw"]
Readout = Literal["class-token", "last-block", "three-blocks"]

DINOV2 = "dinov2-small"
WEIGHTS_FILE = "model.safetensors"


class ModelOptions(Options):
    name: NetworkName | None = None
    """A built-in network. Automatic: `dinov2-small` for photos, or `efficientnetv2-b0` once a
    key of the training loop is set; for small images, `small-cnn` in grey, and in colour the
    better of `dinov2-small` and `fast-resnet-l`."""
    file: Path | None = None
    """A `.keras` or `.h5` model of your own to train further."""
    function: str | None = Field(None, pattern=r"^.+:\w+$")
    """`file.py:name` or `module:name` of a function `(input_shape, classes) -> keras.Model`."""
    scaling: Scaling | None = None
    """What the network is fed: `standard` (zero mean and unit variance by channel), `unit`
    (0 to 1), `symmetric` (-1 to 1) or `raw` (0 to 255). Automatic: the network's own; `unit`
    for a model of yours, or `raw` if it rescales its input itself."""
    width: float = Field(1, gt=0, le=16)
    """Multiplies the channels of `small-cnn`, both `fast-resnet`s and `mnasnet`."""
    dropout: float | None = Field(None, ge=0, lt=1)
    """Replaces the rate of every dropout layer of a built-in network."""
    activation: Literal["relu", "lrelu", "selu", "thru"] = "selu"
    """Of the `activations` network. `thru` is no activation."""
    weights: str | None = None
    """For a pretrained network: a Hugging Face repository, or a folder, with timm's
    `model.safetensors`. Automatic: timm's own, from the hub."""
    tuned_stages: int | None = Field(None, ge=0)
    """How many of a pretrained network's last stages are fine-tuned; 0 trains only the head.
    Automatic: 2; for `dinov2-small`, 3 of its 12 blocks where that pays, and otherwise 0."""
    resolution: int | None = Field(None, ge=28, le=1036)
    """The side of the square whose area `dinov2-small` resizes images to. Automatic: 168, or 112
    for small images, or more where that pays."""
    readout: Readout | None = None
    """What the head of `dinov2-small` reads: `class-token`, `last-block` (also the mean of the
    patches) or `three-blocks` (both, of blocks 6, 9 and 12). Automatic: the best."""
    ridge: float | None = Field(None, ge=0.001)
    """How much the head of a frozen `dinov2-small` is smoothed. Automatic: the best of 0.03,
    0.1 and 0.3."""

    @property
    def asks_for_dinov2(self) -> bool:
        """By its name, or by a key that no other network has."""
        if self.name or self.file or self.function:
            return self.name == DINOV2
        return bool(self.resolution or self.readout or self.ridge)

    @property
    def rules_out_dinov2(self) -> bool:
        return bool(self.file or self.function) or self.name not in (None, DINOV2)

    @property
    def is_frozen(self) -> bool:
        """Whether only a head is fitted, in closed form, with no training loop."""
        return self.asks_for_dinov2 and self.tuned_stages == 0

    @model_validator(mode="after")
    def _one_network(self) -> "ModelOptions":
        if sum(choice is not None for choice in (self.name, self.file, self.function)) > 1:
            raise ValueError("set only one of name, file and function")
        return self

    @model_validator(mode="after")
    def _embeddings_have_one_scaling(self) -> "ModelOptions":
        if self.is_frozen and self.scaling not in (None, "unit"):
            raise ValueError(f"a frozen {DINOV2} takes no scaling but `unit`")
        return self
