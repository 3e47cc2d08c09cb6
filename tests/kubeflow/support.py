"""Compiled pipelines, and a way to run their steps without a process for each."""

import subprocess
import sys

import yaml

from pixelgate import components
from pixelgate.pipeline.kubeflow.compiler import compile_pipeline
from pixelgate.pipeline.kubeflow.settings import Settings
from pixelgate.pipeline.kubeflow.step import open_run, read_parameters
from tests.support import QUICK

IMAGE = "registry.example/pixelgate:1"
STEPS = tuple(step.name for step in components.STEPS)
BEFORE_TRAINING = STEPS[: STEPS.index("Trainer")]
SMALLEST = ("model.name=mlp", "train.learning_rate=0.01")


def settings_for(*overrides, source=None):
    return Settings.load(source, overrides, IMAGE)


def documents(*overrides, source=None):
    """The pipeline spec, and the Kubernetes settings by executor."""
    spec, platform = yaml.safe_load_all(compile_pipeline(settings_for(*overrides, source=source)))
    return spec, platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]


class Pods:
    """One run. Each step gets only what its task's parameters would give it."""

    def __init__(self, run_id, data, workdir, *overrides):
        settings = settings_for(*QUICK, *SMALLEST, *overrides).as_parameter()
        self.parameters = (run_id, str(data), str(workdir), settings)

    def open(self):
        return open_run(self.parameters[0], read_parameters(*self.parameters))

    def launch(self, *steps):
        finished = {}
        for step in steps:
            with self.open() as run:
                finished[step] = run.launch(step)
        return finished

    def start(self, step, before="", **options):
        """In a process of its own, as in a pod, after the code in `before`."""
        code = f"import sys, pixelgate.pipeline.kubeflow.tasks as tasks\n{before}\n"
        command = [sys.executable, "-c", code + "tasks.plain(*sys.argv[1:])"]
        return subprocess.Popen([*command, step, *self.parameters], **options)

    @property
    def result(self):
        with self.open() as run:
            return run.result
