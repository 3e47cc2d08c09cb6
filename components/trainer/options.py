from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from pixelgate.components.common.options import Options

NetworkName = Literal[
    "small-cnn",
    "fast-resnet",
    "fast-resnet-l",
    "efficientnetv2-b0",
    "resnet18",
    "resnet50",
    "cnn",
    "lenet",
    "activations",
    "mlp",
    "mnasnet",
]
OptimizerName = Literal["adam", "adamw", "sgd", "muon"]
ScheduleName = Literal["constant", "exponential", "cosine", "linear"]
Precision = Literal["float32", "float16", "bfloat16"]
Scaling = Literal["standard", "unit", "symmetric", "raw"]

SERVED = "served"


class ModelOptions(Options):
    name: NetworkName | None = None
    """A built-in network. Automatic: `efficientnetv2-b0` for photos; for small images,
    `small-cnn` in grey and `fast-resnet-l` in colour, or `fast-resnet` to start from its
    weights."""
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
    `model.safetensors`. Automatic: ImageNet weights from the hub."""
    tuned_stages: int = Field(2, ge=0)
    """How many of a pretrained network's last stages are fine-tuned; 0 trains only the head."""

    @model_validator(mode="after")
    def _one_network(self) -> "ModelOptions":
        if sum(choice is not None for choice in (self.name, self.file, self.function)) > 1:
            raise ValueError("set only one of name, file and function")
        return self


class TrainOptions(Options):
    """A setting left unset follows from the network and the size of the data."""

    epochs: float | None = Field(None, gt=0)
    """Passes over the training split."""
    max_steps: int | None = Field(None, ge=1)
    """The number of batches. With `epochs`, whichever is shorter counts."""
    batch_size: int | None = Field(None, ge=1)
    """Images in a step, over all devices together."""
    optimizer: OptimizerName | None = None
    """`adam`, `adamw`, `sgd` with Nesterov momentum, or `muon`, which needs fewer epochs on
    networks that have batch norm."""
    learning_rate: float | None = Field(None, gt=0)
    """The peak of the schedule."""
    schedule: ScheduleName | None = None
    """`constant`, `exponential` (a staircase), or `cosine` or `linear` (both down to zero)."""
    warmup_share: float | None = Field(None, ge=0, le=1)
    """The share of the steps over which the learning rate rises from zero."""
    decay_steps: int = Field(10_000, ge=1)
    """The length of a stair of the `exponential` schedule."""
    decay_rate: float = Field(0.5, gt=0, le=1)
    """What each stair multiplies the learning rate by."""
    momentum: float | None = Field(None, ge=0, lt=1)
    """Of SGD and Muon, and Adam's first beta."""
    weight_decay: float | None = Field(None, ge=0)
    """On kernels only: an L2 term for `adam` and `sgd`, and otherwise decoupled."""
    clip_norm: float | None = Field(None, gt=0)
    """Scales gradients down to this global norm."""
    label_smoothing: float | None = Field(None, ge=0, lt=1)
    """The share of each target that is spread over all classes."""
    shift: float | None = Field(None, ge=0, le=0.5)
    """Moves each training image at random by up to this share of its size."""
    flip: Literal["auto"] | bool | None = None
    """Mirrors training images. `auto` starts once validation shows that it does no harm."""
    validate_steps: int | None = Field(None, ge=1)
    """Steps between validations. Automatic: an epoch."""
    patience: int | None = Field(None, ge=1)
    """Stops early after this many validations without a new best."""
    keep_best: bool | None = None
    """Exports the weights that validated best. Automatic: yes, unless the learning rate falls
    all the way to zero."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Fixes the initial weights, the batches, dropout and augmentation."""
    start_from: str | None = None
    """Initial weights: `served`, a checkpoint file, or a published version's folder."""
    scale_learning_rate: bool = False
    """Makes `batch_size` count per device, and multiplies the learning rate by the devices."""

    checkpoint_steps: int | None = Field(None, ge=1)
    """Saves a checkpoint every so many steps."""
    checkpoint_seconds: float = Field(60, gt=0)
    """Saves a checkpoint when the last one is this old."""
    keep_checkpoints: int = Field(2, ge=1)
    """How many of the newest checkpoints stay on disk."""

    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` uses every GPU present, or else the CPU."""
    workers: int = Field(1, ge=1, le=256)
    """Processes that train together."""
    join_seconds: float = Field(86_400, gt=0, le=1e6)
    """How long a worker waits for the others to start training, before it fails."""
    intra_op_threads: int | None = Field(None, ge=0)
    """TensorFlow's threads within an op; 0 is one for each core."""
    inter_op_threads: int | None = Field(None, ge=0)
    """TensorFlow's threads across ops; 0 is one for each core."""
    memory_growth: bool = True
    """Takes GPU memory as needed, and not all at once."""
    precision: Precision | None = None
    """Of the arithmetic in training; weights and the export stay `float32`. Automatic: `float16`
    with loss scaling on GPUs that have tensor cores, and `bfloat16` for `small-cnn`,
    both `fast-resnet`s and `cnn` on CPUs that have it."""
    xla: bool | None = None
    """Compiles the training step. Automatic: on GPUs; it slows a CPU down."""
    memory_mb: int = Field(2048, ge=0)
    """The most pixels held in memory. Larger data is read from disk as it is needed."""


class TrackingOptions(Options):
    run_name: str | None = Field(None, pattern=r"^\w[\w .=+-]{0,99}$")
    """Starts the run's name in TensorBoard and MLflow. Automatic: the network's name."""
    log_steps: int = Field(50, ge=1)
    """Steps between records of the training loss and accuracy."""
    activation_steps: int | None = Field(None, ge=1)
    """Steps between each layer's activation histogram and heat map."""
    mlflow_uri: str | None = None
    """An MLflow tracking server to report to, Azure ML's for one."""
