"""The job of a frozen network: its head is fitted in closed form, with no loop."""

import numpy as np
from scipy.special import softmax

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.progress import StepReport
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.common.wording import count
from pixelgate.components.learning.calibration import cross_entropy, fit_temperature
from pixelgate.components.learning.distribute.devices import configure_tensorflow
from pixelgate.components.learning.frozen import LOGITS_PER_SCORE, Embedded, install_head
from pixelgate.components.learning.known_images import study_frozen
from pixelgate.components.learning.task import Task
from pixelgate.components.model.held_out import HeldOut
from pixelgate.components.networks import dinov2
from pixelgate.components.trainer.exporting import export_fitted, tracker_of
from pixelgate.components.trainer.job import Job, JobResult
from pixelgate.components.trainer.starting import Start


def train_frozen(job: Job) -> None:
    """Writes the model, its held-out answers, its scores for tracking and the job's result."""
    settings = job.settings
    configure_tensorflow(settings.train)
    task = Task(job.examples_dir, job.transform_dir, settings.model, settings.train)
    options = task.network.filled(task.model, task.data.shape)
    assert options.readout and options.ridge

    # Held-out answers judge it, so it needs no split but one that the user has set aside.
    is_set_aside = (ImageTable.read(job.examples_dir).splits == TEST) & task.data.test_is_given
    store_dir = settings.cache_dir or job.scratch
    rows = np.flatnonzero(~is_set_aside)
    images = Embedded.of(job.examples_dir, store_dir, rows, task.classes, options)
    regression = images.regression(options.readout)
    head = regression.head(options.ridge)
    logits = LOGITS_PER_SCORE * regression.held_out(images.table.groups, options.ridge)
    temperature = fit_temperature(logits, images.labels)
    probabilities = softmax(logits / temperature, axis=1)

    network = task.build()
    dinov2.load_backbone(network, options.weights)
    install_head(network, head)
    known = study_frozen(
        head.lift.unit(images.features(options.readout)),
        images.labels,
        images.table.groups,
        probabilities,
        Images(job.examples_dir, TRAIN, task.classes, task.spill_dir(job.scratch)),
    )
    start, parameters = Start(task), network.count_params()
    export_fitted(
        job,
        start,
        network,
        known=known,
        trained_on=np.unique(images.table.ids),
        parameters=parameters,
        temperature=temperature,
        embeddings=images.kind,
    )
    HeldOut(images.table.ids, probabilities).write(job.model_dir.parent)

    accuracy = float(np.mean(logits.argmax(1) == images.labels))
    loss = cross_entropy(logits / temperature, images.labels)
    with tracker_of(job, start) as tracker:
        tracker.start(task.settings, parameters)
        tracker.held_out(loss, accuracy)
    summary = f"a head on {task.network.name}, {accuracy:.2%} on {count(len(rows), 'image')}"
    report = StepReport(summary=f"{summary} held out in turn")
    JobResult(report=report, tensorboard_dir=tracker.folder).write(job)
