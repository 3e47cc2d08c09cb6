import numpy as np
import pytest
from scipy.special import softmax

from pixelgate.components.learning.calibration import fit_temperature
from pixelgate.components.learning.task import Task
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.signatures import exported_weights
from tests.trainer.jobs import train


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_the_temperature_that_drew_the_labels_is_found(temperature):
    random = np.random.default_rng(0)
    true_logits = 2 * random.normal(size=(5000, 4))
    labels = (true_logits + random.gumbel(size=true_logits.shape)).argmax(1)
    found = fit_temperature(true_logits * temperature, labels)
    assert found == pytest.approx(temperature, rel=0.05)


def test_a_few_right_answers_are_not_taken_for_certainty():
    labels = np.arange(8) % 2
    logits = 4.0 * np.eye(2)[labels]
    confidence = softmax(logits / fit_temperature(logits, labels), axis=1).max()
    assert confidence == pytest.approx(0.95, abs=0.001)


def test_the_exported_model_answers_at_the_temperature_of_its_validation(new_job):
    job = train(new_job("train.label_smoothing=0.5"))
    task = Task(job.examples_dir, job.transform_dir, job.settings.model, job.settings.train)
    _, validation = task.load_images(job.scratch)
    pixels = validation.take(np.arange(len(validation)))
    network = task.build()
    network.set_weights(exported_weights(job.model_dir))
    logits = network(task.preprocess(pixels)).numpy()

    temperature = ModelInfo.read(job.model_dir).temperature
    assert temperature == pytest.approx(fit_temperature(logits, validation.labels), rel=0.05)
    assert temperature < 0.8  # It undoes the smoothing.
    answered = SessionModel(job.model_dir).run("pixels", {"pixels": pixels})["probabilities"]
    np.testing.assert_allclose(answered, softmax(logits / temperature, axis=1), atol=1e-4)
