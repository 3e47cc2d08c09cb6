"""Trains a network and exports it as a SavedModel."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Trainer", {"model": "Model", "model_run": "ModelRun"})
