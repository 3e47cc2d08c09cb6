"""Models of the user's that Keras cannot see into."""

import pytest

from tests.trainer.jobs import SUBCLASSED, history, result, train
from tests.trainer.test_tracking import events


@pytest.fixture
def job(new_job, tmp_path):
    (tmp_path / "mine.py").write_text(SUBCLASSED)
    options = "train.learning_rate=0.05", "tracking.activation_steps=40"
    return train(new_job(f"model.function={tmp_path}/mine.py:build", *options))


def test_a_subclassed_model_is_trained_plotted_and_published_without_its_path(job, tmp_path):
    # A softmax applied twice could not bring the loss of three classes below 0.55.
    assert history(job)[-1].train_loss < 0.2

    plots = events(result(job).tensorboard_dir / "train")
    assert plots.Tensors("heat_maps/hidden")
    assert plots.Tensors("heat_maps/head")

    for file in filter(lambda path: path.is_file(), job.model_dir.rglob("*")):
        assert str(tmp_path.parent).encode() not in file.read_bytes(), file
