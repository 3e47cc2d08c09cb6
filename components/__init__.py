"""The pipeline's steps. Each is a TFX component that also works in a pipeline of your own."""

import importlib
import os
from typing import Any

# Read when TensorFlow loads. It leaves oneDNN off on older CPUs, where it is faster too.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

_PACKAGES = {
    "ExampleGen": "example_gen",
    "Transform": "transform",
    "Trainer": "trainer",
    "Evaluator": "evaluator",
    "Pusher": "pusher",
}


def __getattr__(name: str) -> Any:
    """Imports a component on first use, so that reading options never loads TensorFlow."""
    if name not in _PACKAGES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f"{__name__}.{_PACKAGES[name]}.component"), name)
