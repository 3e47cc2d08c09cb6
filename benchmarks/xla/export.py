"""Writes the training step's XLA program, its arguments and the CPU's losses to one file.

python -m benchmarks.xla.export OUT_NPZ DATA [KEY=VALUE]...
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import pixelgate
from pixelgate.components.learning.data.batches import Batches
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
    task = training.task
    learner = Learner(task.build, task.preprocess, task.plan, training.devices, "float32")
    images, _ = task.load_images(training.job.scratch)
    if prepare := task.network.prepare:
        prepare(learner.network, images, task.preprocess, task.model)
    batches = [Batches(images, task.plan).at(step) for step in range(STEPS)]
    tensors = [tf.nest.map_structure(tf.constant, batch) for batch in batches]

    step = tf.function(learner.step, jit_compile=True, autograph=False)
    graph = step.get_concrete_function(tensors[0]).graph
    variables = {id(each.handle): each for each in [*graph.variables, *learner.training_state]}
    state = [variables.get(id(capture), capture).numpy() for capture in graph.external_captures]
    program = step.experimental_get_compiler_ir(tensors[0])
    # Which output is the new value of which argument.
    feedback = re.findall(r"\{(\d+)\}: \((\d+), \{\}", program("hlo").partition("\n")[0])
    serialized = program("hlo_serialized")

    as_on_a_cpu = tf.function(learner.step, autograph=False)
    np.savez_compressed(
        file,
        program=np.frombuffer(serialized, np.uint8),
        feedback=np.array(feedback, int),
        losses=[as_on_a_cpu(batch)[0] for batch in tensors],
        **{f"batch/{n}": np.stack(parts) for n, parts in enumerate(zip(*batches, strict=True))},
        **{f"state/{n}": value for n, value in enumerate(state)},
    )


if __name__ == "__main__":
    out, data, *overrides = sys.argv[1:]
    with tempfile.TemporaryDirectory() as workdir:
        overrides = [f"data={data}", f"workdir={workdir}", *overrides]
        export(training_for(pixelgate.Config.load(None, overrides)), Path(out))
