from typing import Literal

from pydantic import Field

from pixelgate.components.common.options import Options
from pixelgate.components.networks.defaults import OptimizerName, ScheduleName

Precision = Literal["float32", "float16", "bfloat16"]

SERVED = "served"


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
    """On kernels only: an L2 term for `adam` and `sgd`, and decoupled for `adamw`. `muon` decays
    only the last layer's kernel, and holds each of the others at its starting norm."""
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
    warm_start: bool = True
    """Continues from the served model when the data has only grown, which is quicker and changes
    fewer answers. `false` always trains from the start."""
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
    """Of the arithmetic in training; weights and the export stay `float32`. Automatic: `bfloat16`
    on GPUs that have it, `float16` with loss scaling on older ones with tensor cores, and
    `bfloat16` for `small-cnn`, both `fast-resnet`s and `cnn` on CPUs that have it."""
    xla: bool | None = None
    """Compiles the training steps. Automatic: on GPUs; it slows a CPU down."""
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
