"""Chooses the network and its settings from the data."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Tuner", {"best_hyperparameters": "HyperParameters"})
