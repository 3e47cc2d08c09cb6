"""Carrying out a Trainer job, and reading what it left."""

import time
import uuid
from pathlib import Path

import numpy as np

import pixelgate
from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.trainer.job import JobResult
from pixelgate.components.trainer.training import Training
from pixelgate.pipeline.runner.launch import Launcher

RANDOM = ("model.dropout=0.3", "train.shift=0.2", "train.flip=true")

SUBCLASSED = """
import keras

class Net(keras.Model):
    def __init__(self, classes):
        super().__init__()
        self.hidden = keras.layers.Dense(32, "relu", name="hidden")
        self.head = keras.layers.Dense(classes, name="head")

    def call(self, x):
        return keras.ops.softmax(self.head(self.hidden(keras.ops.reshape(x, (-1, 64)))))

def build(shape, classes):
    return Net(classes)
"""


def train(job):
    Training(job).run()
    return job


def launch_until(last_step, config):
    """Runs the pipeline as far as that step, and returns the folders of its outputs by key."""
    launcher = Launcher(pixelgate.create_pipeline(config), uuid.uuid4().hex)
    outputs = {}
    for step in launcher.steps[: launcher.steps.index(last_step) + 1]:
        outputs |= launcher.launch(step).outputs
    return {key: Path(artifact.uri) for key, artifact in outputs.items()}


def result(job):
    return JobResult.model_validate_json(job.result_file.read_bytes())


def history(job):
    return ModelInfo.read(job.model_dir).history


def checkpoint_files(folder):
    return sorted(folder.rglob("step-*.npz"))


def last_weights(folder):
    weights = Checkpoint.from_bytes(checkpoint_files(folder)[-1].read_bytes()).weights
    return np.concatenate([weight.ravel() for weight in weights])


def weights(job):
    return last_weights(job.settings.checkpoint_dir)


def wait_for_checkpoint(folder, process):
    while not checkpoint_files(folder):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
