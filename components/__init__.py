"""The pipeline's steps. Each is a TFX component that also works in a pipeline of your own."""

import importlib
import os
from typing import Any

from pixelgate.components import evaluator, example_gen, pusher, trainer, transform, tuner
from pixelgate.components.common.cuda import load_overlooked_libraries
from pixelgate.components.evaluator import review

# Read when TensorFlow loads. It leaves oneDNN off on older CPUs, where it is faster too.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
# NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin on the cores for long.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
# TensorFlow looks for GPUs once, at its first op, which may be in any step or child process.
load_overlooked_libraries()

_PACKAGES = (example_gen, review, transform, tuner, trainer, evaluator, pusher)
STEPS = tuple(package.STEP for package in _PACKAGES)


def __getattr__(name: str) -> Any:
    """Imports a component on first use, so that reading options never loads TensorFlow."""
    for package in _PACKAGES:
        if package.STEP.name == name:
            return getattr(importlib.import_module(f"{package.__name__}.component"), name)
    raise AttributeError(name)
