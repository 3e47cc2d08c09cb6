"""Writes a whole training, as one GPU would run it, to one file.

The file holds two XLA programs, one that trains and one that scores, with the first weights, the
pixels, every step's draw and the CPU's first losses. The precision is what a card with bfloat16
would get, unless `train.precision` is set. Set `train.flip`: nothing there can judge mirroring.

python -m benchmarks.xla.export OUT_NPZ DATA [KEY=VALUE]...
"""

import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pixelgate
from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.learning.blocks import ResidentBlocks, StreamedBlocks
from pixelgate.components.learning.data.batches import Batches, Draw
from pixelgate.components.learning.distribute.devices import FIRST_BFLOAT16, Devices, gpu_precision
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.task import Task
from pixelgate.pipeline.runner.launch import Launcher

import tensorflow as tf  # isort: skip

COMPARED_STEPS = 10
SCORED_AT_ONCE = 500


def task_for(config: pixelgate.Config) -> Task:
    launcher = Launcher(pixelgate.create_pipeline(config), "export")
    examples = launcher.launch("ExampleGen").outputs["examples"].uri
    launcher.launch("Reviewer")
    transform = launcher.launch("Transform").outputs["transform_graph"].uri
    return Task(Path(examples), Path(transform), config.model, config.train)


def export(task: Task, file: Path) -> None:
    devices = Devices(task.train)
    precision = task.train.precision or gpu_precision(FIRST_BFLOAT16)
    learner = Learner(task.build, task.preprocess, task.plan, devices, precision)
    images, test = (Images(task.examples_dir, split, task.classes) for split in (TRAIN, TEST))
    if prepare := task.network.prepare:
        prepare(learner.network, images, task.preprocess, task.model)
    batches = Batches(images, task.plan)

    blocks = ResidentBlocks(learner, batches, devices, first_step=0)
    inputs = blocks.pixels, blocks.draws, tf.constant([0, COMPARED_STEPS], tf.int64)
    trainer = blocks.program.experimental_get_compiler_ir(*inputs)
    state = captured(blocks.program, inputs, learner)
    # Which output is the new value of which argument.
    feedback = re.findall(r"\{(\d+)\}: \((\d+), \{\}", trainer("hlo").partition("\n")[0])

    infer = tf.function(learner.infer.python_function, jit_compile=True, autograph=False)
    sample = (tf.zeros([SCORED_AT_ONCE, *images.shape], tf.uint8),)
    scorer = infer.experimental_get_compiler_ir(*sample)
    places = {id(each): place for place, each in enumerate(state)}

    draws = [batches.draw(step) for step in range(task.plan.steps)]
    np.savez_compressed(
        file,
        precision=precision,
        trainer=np.frombuffer(trainer("hlo_serialized"), np.uint8),
        feedback=np.array(feedback, int),
        steps_in_program=len(blocks.draws.indices),
        scorer=np.frombuffer(scorer("hlo_serialized"), np.uint8),
        scorer_state=[places[id(each)] for each in captured(infer, sample, learner)],
        scored_at_once=SCORED_AT_ONCE,
        pixels=blocks.pixels.numpy(),
        test_pixels=test.take(np.arange(len(test))),
        test_labels=test.labels,
        **{f"state/{place}": each.numpy() for place, each in enumerate(state)},
        **{f"draws/{field}": [getattr(draw, field) for draw in draws] for field in Draw._fields},
        losses=StreamedBlocks(learner, batches, devices, first_step=0)(COMPARED_STEPS)[:, 0],
    )


def captured(function: Callable, inputs: tuple, learner: Learner) -> list:
    """The variables and constants that XLA takes as further arguments, in its order."""
    graph = function.get_concrete_function(*inputs).graph
    variables = {id(each.handle): each for each in [*graph.variables, *learner.training_state]}
    return [variables.get(id(capture), capture) for capture in graph.external_captures]


if __name__ == "__main__":
    out, data, *overrides = sys.argv[1:]
    with tempfile.TemporaryDirectory() as workdir:
        overrides = [f"data={data}", f"workdir={workdir}", *overrides]
        export(task_for(pixelgate.Config.load(None, overrides)), Path(out))
