import logging
import shutil

import numpy as np
import pytest
import tensorflow as tf

from pixelgate import InputError
from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.learning.distribute.devices import Devices
from pixelgate.components.learning.fitting import fit
from pixelgate.components.learning.task import Task
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.model.signatures import exported_weights
from pixelgate.components.trainer.training import Training
from tests.support import CLASSES
from tests.trainer.jobs import RANDOM, checkpoint_files, history, result, train, weights


def test_a_seed_fixes_the_weights_whether_pixels_are_in_memory_or_on_disk(new_job):
    first = weights(train(new_job(*RANDOM)))
    assert np.array_equal(first, weights(train(new_job(*RANDOM, "train.memory_mb=0"))))
    assert not np.array_equal(first, weights(train(new_job(*RANDOM, "train.seed=1"))))


def test_a_damaged_checkpoint_falls_back_to_the_one_before(new_job, tmp_path, caplog):
    options = *RANDOM, "train.checkpoint_steps=7", "train.keep_checkpoints=3"
    whole = weights(train(new_job(*options, store="kept")))
    files = checkpoint_files(tmp_path / "kept")
    assert [int(file.stem[5:]) for file in files] == [28, 35, 40]
    files[2].write_bytes(files[2].read_bytes()[:-100])
    flipped = bytearray(files[1].read_bytes())
    flipped[len(flipped) // 2] ^= 1
    files[1].write_bytes(flipped)

    with caplog.at_level(logging.WARNING, "pixelgate"):
        resumed = train(new_job(*options, store="kept"))
    assert caplog.text.count("is damaged") == 2
    assert result(resumed).resumed_from_step == 28
    assert np.array_equal(weights(resumed), whole)


def test_damage_to_any_byte_of_a_checkpoint_is_noticed():
    whole = Checkpoint(["a", "b"], np.arange(2), [np.ones(3)], [np.ones(2)]).to_bytes()
    for place, byte in enumerate(whole):
        with pytest.raises(ValueError, match="checksum"):
            Checkpoint.from_bytes(whole[:place] + bytes([byte ^ 1]) + whole[place + 1 :])


def test_only_what_shapes_the_weights_retrains(new_job, caplog):
    key = Training(new_job()).key
    assert Training(new_job("train.precision=float16")).key != key
    assert Training(new_job("model.width=2")).key != key
    with caplog.at_level(logging.WARNING, "pixelgate"):
        assert Training(new_job("model.activation=relu", "train.decay_rate=0.9")).key == key
    assert "model.activation has no effect on the network small-cnn" in caplog.text


def test_early_stopping_exports_the_weights_that_validated_best(new_job):
    options = "train.max_steps=4000", "train.schedule=constant", "train.validate_steps=5"
    job = train(new_job(*options, "train.patience=2", "train.checkpoint_steps=5", store="all"))
    *_, best, _, last = history(job)
    assert last.step == best.step + 10 < 4000
    exported = exported_weights(job.model_dir)
    newest = Checkpoint.from_bytes(checkpoint_files(job.settings.checkpoint_dir)[-1].read_bytes())
    assert all(map(np.array_equal, exported, newest.best_weights))
    assert not all(map(np.array_equal, exported, newest.weights))


def test_starting_from_the_served_model_keeps_each_class_when_one_is_added(new_job, tmp_path):
    served = tmp_path / "serving/1"
    shutil.copytree(train(new_job()).model_dir, served)
    untrained = "train.start_from=served", "train.max_steps=1", "train.learning_rate=1e-9"
    job = train(new_job(*untrained, classes=(*CLASSES, "a three")))

    assert ModelInfo.read(job.model_dir).classes == ["a three", *ModelInfo.read(served).classes]
    before, after = exported_weights(served), exported_weights(job.model_dir)
    np.testing.assert_allclose(after[0], before[0], atol=1e-6)
    np.testing.assert_allclose(after[-2][:, 1:], before[-2], atol=1e-6)
    assert set(np.load(served / TRAINED_ON_FILE)) < set(np.load(job.model_dir / TRAINED_ON_FILE))


def test_starting_from_a_checkpoint_needs_the_same_network(new_job):
    earlier = train(new_job())
    start = f"train.start_from={checkpoint_files(earlier.settings.checkpoint_dir)[-1]}"
    assert history(train(new_job(start, "train.max_steps=1")))[0].train_accuracy == 1
    with pytest.raises(InputError, match="another network"):
        train(new_job(start, "model.name=mlp"))


def test_a_task_is_fitted_and_scored_without_writing_anything(new_job):
    job = new_job()
    task = Task(job.examples_dir, job.transform_dir, job.settings.model, job.settings.train)
    fitted = fit(task, Devices(task.train), *task.load_images(job.scratch))
    assert fitted.scores.accuracy == fitted.history[-1].validation_accuracy > 0.9
    assert not [path for path in job.scratch.parent.rglob("*") if path.is_file()]


@pytest.mark.skipif(bool(tf.config.list_physical_devices("GPU")), reason="there is a GPU")
def test_asking_for_a_gpu_that_is_absent_is_an_error(new_job):
    with pytest.raises(InputError, match="finds no GPU"):
        train(new_job("train.device=gpu"))
