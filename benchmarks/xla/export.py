"""Writes the XLA program that trains on one GPU, its arguments and the CPU's losses to one file.

The precision is what a card with bfloat16 would get, unless `train.precision` is set.

python -m benchmarks.xla.export OUT_NPZ DATA [KEY=VALUE]...
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import pixelgate
from pixelgate.components.learning.blocks import ResidentBlocks, StreamedBlocks
from pixelgate.components.learning.data.batches import Batches
from pixelgate.components.learning.distribute.devices import FIRST_BFLOAT16, gpu_precision
from pixelgate.components.learning.learner import Learner
from pixelgate.components.trainer.job import Job, TrainerSettings
from pixelgate.components.trainer.training import Training
from pixelgate.pipeline.runner.launch import Launcher

import tensorflow as tf  # isort: skip

STEPS = 10


def training_for(config: pixelgate.Config) -> Training:
    launcher = Launcher(pixelgate.create_pipeline(config), "export")
    job = Job(
        name=config.name,
        settings=TrainerSettings(model=config.model, train=config.train),
        examples_dir=launcher.launch("ExampleGen").outputs["examples"].uri,
        transform_dir=launcher.launch("Transform").outputs["transform_graph"].uri,
        **dict.fromkeys(["model_dir", "run_dir", "scratch"], config.workdir),
    )
    return Training(job)


def export(training: Training, file: Path) -> None:
    task, devices = training.task, training.devices
    precision = task.train.precision or gpu_precision(FIRST_BFLOAT16)
    learner = Learner(task.build, task.preprocess, task.plan, devices, precision)
    images, _ = task.load_images(training.job.scratch)
    if prepare := task.network.prepare:
        prepare(learner.network, images, task.preprocess, task.model)
    batches = Batches(images, task.plan)

    blocks = ResidentBlocks(learner, batches, devices, first_step=0)
    inputs = blocks.pixels, blocks.draws, tf.constant([0, STEPS], tf.int64)
    graph = blocks.program.get_concrete_function(*inputs).graph
    variables = {id(each.handle): each for each in [*graph.variables, *learner.training_state]}
    state = [variables.get(id(capture), capture) for capture in graph.external_captures]
    arguments = [each.numpy() for each in [*tf.nest.flatten(inputs), *state]]
    program = blocks.program.experimental_get_compiler_ir(*inputs)
    # Which output is the new value of which argument.
    feedback = re.findall(r"\{(\d+)\}: \((\d+), \{\}", program("hlo").partition("\n")[0])

    np.savez_compressed(
        file,
        program=np.frombuffer(program("hlo_serialized"), np.uint8),
        precision=precision,
        feedback=np.array(feedback, int),
        span_argument=len(tf.nest.flatten(inputs)) - 1,
        steps_and_batch=blocks.draws.indices.shape,
        losses=StreamedBlocks(learner, batches, devices, first_step=0)(STEPS)[:, 0],
        **{f"argument/{number}": value for number, value in enumerate(arguments)},
    )


if __name__ == "__main__":
    out, data, *overrides = sys.argv[1:]
    with tempfile.TemporaryDirectory() as workdir:
        overrides = [f"data={data}", f"workdir={workdir}", *overrides]
        export(training_for(pixelgate.Config.load(None, overrides)), Path(out))
