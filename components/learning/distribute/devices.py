"""The devices and workers that train together, behind one tf.distribute strategy."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import tensorflow as tf

from pixelgate.components.common.cuda import expects_a_gpu
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import log
from pixelgate.components.common.wording import count
from pixelgate.components.learning.distribute.cluster import (
    has_a_host_each,
    in_cluster,
    is_chief,
    loopback_port,
    worker_index,
)
from pixelgate.components.learning.distribute.loopback import confine_to_loopback
from pixelgate.components.learning.options import Precision, TrainOptions

# Compute capabilities.
_FIRST_TENSOR_CORES = (7, 0)
FIRST_BFLOAT16 = (8, 0)


def configure_tensorflow(options: TrainOptions) -> None:
    """Applies the settings that TensorFlow takes only before its first op."""
    gpus = tf.config.list_physical_devices("GPU")
    if options.device == "gpu" and not gpus:
        raise InputError(
            "train.device is gpu, but TensorFlow finds no GPU here. "
            "Install the `gpu` extra on a machine that has one, or set train.device=auto."
        )
    if options.device == "auto" and not gpus and expects_a_gpu():
        _warn_of_unused_gpu()
    # Beam's worker processes inherit only the environment.
    if gpus and options.memory_growth:
        os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"
    if gpus and options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    try:
        if options.intra_op_threads is not None:
            tf.config.threading.set_intra_op_parallelism_threads(options.intra_op_threads)
        if options.inter_op_threads is not None:
            tf.config.threading.set_inter_op_parallelism_threads(options.inter_op_threads)
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, options.memory_growth)
        if gpus and options.device == "cpu":
            tf.config.set_visible_devices([], "GPU")
    except RuntimeError as error:
        log.warning("TensorFlow was already running, and keeps its own settings: %s", error)


@cache  # Once, though each step and each trial configures TensorFlow.
def _warn_of_unused_gpu() -> None:
    log.warning(
        "NVIDIA's driver is installed, but TensorFlow finds no GPU, so this trains on the CPU. "
        "Install the `gpu` extra, or set train.device=cpu."
    )


class Devices:
    """The CPUs or GPUs that share each batch, in this process and in the other workers.

    Make it before any op runs: after one, TensorFlow can no longer join a cluster.
    """

    def __init__(self, options: TrainOptions) -> None:
        configure_tensorflow(options)
        self._gpus = [] if options.device == "cpu" else tf.config.get_visible_devices("GPU")
        self._kind = "GPU" if self._gpus else "CPU"
        self.strategy = _strategy(self._kind)
        self.replicas = self.strategy.num_replicas_in_sync
        self.workers = self.replicas // len(self.strategy.extended.worker_devices)
        self.worker_index, self.is_chief = worker_index(), is_chief()
        self.xla = bool(self._gpus) if options.xla is None else options.xla

    def fastest_precision(self, suits_bfloat16: bool) -> Precision:
        if self._gpus:
            return gpu_precision(min(map(_compute_capability, self._gpus)))
        return "bfloat16" if suits_bfloat16 and cpu_has_bfloat16() else "float32"

    def __str__(self) -> str:
        text = "the CPU" if self._kind == "CPU" else "a GPU"
        if self.replicas > 1:
            text = count(self.replicas, self._kind)
        if self.workers > 1:
            text += f" in {self.workers} workers"
        if self.xla:
            text += " with XLA"
        return text

    def iterate(self, dataset: Callable[[tf.distribute.InputContext], tf.data.Dataset]) -> Iterator:
        """Each step's shares for this worker's devices."""
        if self._kind == "CPU" and self.replicas == self.workers:
            # There is nothing to copy to a device. The strategy's iterator would run tf.data's
            # tuner whatever the options say, and closing it can wait a minute for that to wake.
            context = tf.distribute.InputContext(self.workers, self.worker_index, self.replicas)
            return iter(dataset(context))
        return iter(self.strategy.distribute_datasets_from_function(dataset))

    def sum_over_workers(self, values: np.ndarray) -> np.ndarray:
        """Every worker must call this at the same point, with the same shape."""
        if self.workers == 1:
            return values
        local_devices = len(self.strategy.extended.worker_devices)

        def share(context: tf.distribute.experimental.ValueContext) -> tf.Tensor:
            is_first_of_worker = context.replica_id_in_sync_group % local_devices == 0
            return tf.constant(values if is_first_of_worker else np.zeros_like(values))

        shares = self.strategy.experimental_distribute_values_from_function(share)
        return self.strategy.reduce("SUM", shares, axis=None).numpy()

    def from_chief(self, data: bytes) -> bytes:
        """The chief's `data`, on every worker, so that only the chief needs the files."""
        data = data if self.is_chief else b""
        length = int(self.sum_over_workers(np.array([len(data)], np.int64))[0])
        # The others send zeros, so the sum is the chief's bytes, padded to whole words.
        padded = data.ljust(length // 8 * 8 + 8, b"\0")
        words = np.frombuffer(padded, np.int64)
        return self.sum_over_workers(words).tobytes()[:length]


@cache  # Two mirrored strategies in one process would give their collectives the same keys.
def _strategy(kind: str) -> tf.distribute.Strategy:
    if in_cluster():
        log.info("Waiting for the other workers to join.")
        strategy = tf.distribute.MultiWorkerMirroredStrategy(
            communication_options=_communication(kind)
        )
        # No batch is partial, and looking out for one costs a sum over all workers in each step.
        strategy.extended.experimental_enable_get_next_as_optional = False
        if port := loopback_port():
            confine_to_loopback(port)
        return strategy
    names = [device.name for device in tf.config.list_logical_devices(kind)]
    if len(names) > 1:
        return tf.distribute.MirroredStrategy(names)
    return tf.distribute.OneDeviceStrategy(names[0])


def _communication(kind: str) -> tf.distribute.experimental.CommunicationOptions:
    """The default is a ring over gRPC. NCCL is faster, but refuses two workers on one GPU."""
    choices = tf.distribute.experimental.CommunicationImplementation
    chosen = choices.NCCL if kind == "GPU" and has_a_host_each() else choices.AUTO
    return tf.distribute.experimental.CommunicationOptions(implementation=chosen)


def cpu_has_bfloat16() -> bool:
    # Without both oneDNN and the instructions, bfloat16 is emulated, and far slower.
    uses_onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1").lower() not in ("0", "false")
    return uses_onednn and "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def gpu_precision(compute_capability: tuple[int, int]) -> Precision:
    """bfloat16 is as fast as float16, and needs neither loss scaling nor its check in each step."""
    if compute_capability >= FIRST_BFLOAT16:
        return "bfloat16"
    return "float16" if compute_capability >= _FIRST_TENSOR_CORES else "float32"


def _compute_capability(gpu: tf.config.PhysicalDevice) -> tuple[int, int]:
    details = tf.config.experimental.get_device_details(gpu)
    return details.get("compute_capability", (0, 0))
