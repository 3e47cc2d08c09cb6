"""What a job writes, whether it ran the loop or fitted a head: its curves, and the SavedModel."""

from collections.abc import Sequence

import keras
import numpy as np

from pixelgate.components.learning.tracking.tracker import Tracker, run_name
from pixelgate.components.model.classifier import KnownImages
from pixelgate.components.model.identity import model_id
from pixelgate.components.model.info import HistoryRow, ModelInfo
from pixelgate.components.model.signatures import export_model
from pixelgate.components.trainer.job import Job
from pixelgate.components.trainer.starting import Start


def tracker_of(job: Job, start: Start) -> Tracker:
    settings = job.settings
    name = run_name(settings.tracking, start.task.network.name, start.key)
    return Tracker(settings.tracking, (settings.tensorboard_dir or job.run_dir) / name, job.name)


def export_fitted(
    job: Job,
    start: Start,
    network: keras.Model,
    *,
    known: KnownImages,
    trained_on: np.ndarray,
    parameters: int,
    temperature: float,
    history: Sequence[HistoryRow] = (),
    embeddings: str | None = None,
) -> None:
    task, key, settings = start.task, start.key, job.settings
    info = ModelInfo(
        model_id=model_id(key, settings.export, task.data.pixel_range),
        training_key=key,
        ancestor=start.ancestor_id,
        growth=start.growth,
        classes=task.classes,
        shape=task.data.shape,
        pixel_range=task.data.pixel_range,
        data_fingerprint=task.data.fingerprint,
        settings=task.settings,
        recipe=settings.recipe,
        choice=settings.choice,
        embeddings=embeddings,
        parameters=parameters,
        temperature=temperature,
        history=list(history),
    )
    export_model(
        job.model_dir,
        network=network,
        preprocess=task.preprocess,
        info=info,
        known=known,
        trained_on=trained_on,
        options=settings.export,
    )
