"""The libraries of the `gpu` extra that TensorFlow does not find by itself."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

# TensorFlow 2.21 does not look in cuSOLVER's wheel, and then uses no GPU at all. 2.16 does not
# look in NCCL's, and then cannot sum over two GPUs.
_OVERLOOKED = ("nvidia/cusolver/lib/libcusolver.so.11", "nvidia/nccl/lib/libnccl.so.2")


def expects_a_gpu() -> bool:
    """Whether NVIDIA's driver is installed, and the user has not hidden its devices."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def load_overlooked_libraries() -> None:
    """Once a library is loaded, TensorFlow gets it by its name alone."""
    if not expects_a_gpu():
        return
    for library in _OVERLOOKED:
        candidates = (Path(folder, library) for folder in sys.path if folder)
        if path := next(filter(os.path.exists, candidates), None):
            with suppress(OSError):  # Training then says that it finds no GPU.
                ctypes.CDLL(str(path))
