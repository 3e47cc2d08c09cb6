"""The program that trains on one GPU, run here on the CPU."""

import numpy as np
import pytest

from pixelgate.components.learning import blocks
from pixelgate.components.learning.checkpoints import CheckpointFolder
from pixelgate.components.learning.data.batches import Batches
from pixelgate.components.learning.distribute.devices import Devices, gpu_precision
from pixelgate.components.learning.fitting import fit
from pixelgate.components.learning.learner import Learner
from pixelgate.components.learning.task import Task
from tests.trainer.jobs import RANDOM, checkpoint_files


@pytest.fixture
def prepared(new_job, monkeypatch):
    """A task, its devices and its two splits. Blocks straddle the program's draws."""
    monkeypatch.setattr(blocks, "_STEPS_IN_PROGRAM", 6)

    def prepare(*options):
        job = new_job(*options)
        task = Task(job.examples_dir, job.transform_dir, job.settings.model, job.settings.train)
        return task, Devices(task.train), *task.load_images(job.scratch)

    return prepare


def opened(task, devices, training, _):
    learner = Learner(task.build, task.preprocess, task.plan, devices, "float32")
    return blocks.open_blocks(learner, Batches(training, task.plan), devices, first_step=3)


@pytest.mark.slow
def test_the_program_learns_what_streamed_steps_learn(prepared):
    options = "train.shift=0.2", "train.flip=true", "train.optimizer=sgd"
    resident, streamed = opened(*prepared(*options, "train.xla=true")), opened(*prepared(*options))
    assert (type(resident), type(streamed)) == (blocks.ResidentBlocks, blocks.StreamedBlocks)
    metrics = np.concatenate([resident(steps) for steps in (1, 5, 14)])
    np.testing.assert_allclose(metrics, streamed(20), atol=2e-3)
    assert resident.program.experimental_get_tracing_count() == 1


def test_pixels_that_do_not_fit_are_streamed(prepared, monkeypatch):
    assert type(opened(*prepared("train.xla=true", "train.memory_mb=0"))) is blocks.StreamedBlocks
    monkeypatch.setattr(blocks, "_MOST_RESIDENT_BYTES", 1000)
    assert type(opened(*prepared("train.xla=true"))) is blocks.StreamedBlocks


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_the_program_resumes_exactly(prepared, precision, tmp_path):
    options = "train.xla=true", f"train.precision={precision}", "train.checkpoint_steps=17"
    arguments, folder = prepared(*RANDOM, *options), CheckpointFolder(tmp_path / "kept", keep=3)
    whole = fit(*arguments, checkpoints=folder)
    for later in checkpoint_files(folder.path)[1:]:
        later.unlink()
    resumed = fit(*arguments, checkpoints=folder)
    assert resumed.resumed_from_step == 17
    assert all(map(np.array_equal, resumed.weights, whole.weights))
    assert whole.scores.accuracy > 0.7


def test_each_card_gets_the_best_precision_that_it_has():
    found = [gpu_precision(card) for card in [(6, 1), (7, 5), (8, 0), (9, 0)]]
    assert found == ["float32", "float16", "bfloat16", "bfloat16"]
