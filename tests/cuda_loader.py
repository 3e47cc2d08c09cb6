"""Calls the functions with which TensorFlow opens CUDA's libraries. They need no GPU."""

import ctypes
import importlib.util
from pathlib import Path

_FUNCTIONS = {
    "all that a GPU needs": "_ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv",
    "cuSOLVER": "_ZN3tsl8internal9DsoLoader20GetCusolverDsoHandleEv",
    "NCCL": "_ZN3tsl8internal9DsoLoader16GetNcclDsoHandleEv",
}


def answers():
    """Whether it finds each."""
    folder = Path(importlib.util.find_spec("tensorflow").origin).parent
    framework = ctypes.CDLL(str(folder / "libtensorflow_framework.so.2"))
    found = {}
    for name, symbol in _FUNCTIONS.items():
        status = (ctypes.c_size_t * 4)()  # C++ returns an absl::Status through a first argument.
        framework[symbol](status)
        found[name] = status[0] in (0, 1)  # Older and newer Abseil's OK.
    return found
