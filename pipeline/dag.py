"""The one definition of the pipeline, for every runner."""

from typing import TYPE_CHECKING, Any

from pixelgate.components.common.errors import InputError
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.pipeline.config.schema import Config
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from tfx.orchestration.pipeline import Pipeline


def create_pipeline(config: Config, metadata: Any = None, **trainer_arguments: Any) -> "Pipeline":
    """`metadata` is an ML Metadata ConnectionConfig; by default, SQLite in the workdir."""
    from tfx.orchestration.metadata import sqlite_metadata_connection_config
    from tfx.orchestration.pipeline import Pipeline

    from pixelgate.components import (
        Evaluator,
        ExampleGen,
        Pusher,
        Reviewer,
        Trainer,
        Transform,
        Tuner,
    )

    workdir = Workdir(config.workdir, config.name)

    example_gen = ExampleGen(
        required_data(config),
        options=config.images,
        cache_dir=workdir.cache,
        serving_dir=workdir.serving,
        # Each machine of a cluster splits the data for itself, and only the chief has ledgers.
        ledger_dir=None if in_cluster() else workdir.ledgers,
    )
    examples = example_gen.outputs["examples"]

    production: dict[str, Any] = {"serving_dir": workdir.serving, "ledger_dir": workdir.ledgers}
    reviewer = Reviewer(examples, options=config.gate, cache_dir=workdir.cache, **production)
    review = reviewer.outputs["review"]

    transform = Transform(examples)
    transform.add_upstream_node(reviewer)
    inputs = examples, transform.outputs["transform_graph"]

    learning: dict[str, Any] = {
        "model": config.model,
        "train": config.train,
        "tracking": config.tracking,
        "cache_dir": workdir.cache,
        "checkpoint_dir": workdir.checkpoints,
        "tensorboard_dir": workdir.tensorboard,
        "serving_dir": workdir.serving,
    }
    tuner = Tuner(*inputs, tune=config.tune, **learning)
    choice = tuner.outputs["best_hyperparameters"]

    trainer = Trainer(
        *inputs,
        hyperparameters=choice,
        export=config.export,
        ledger_dir=workdir.ledgers,
        **learning,
        **trainer_arguments,
    )
    model = trainer.outputs["model"]

    evaluator = Evaluator(
        examples, model, review=review, options=config.gate, cache_dir=workdir.cache, **production
    )

    pusher = Pusher(
        model,
        evaluator.outputs["blessing"],
        formats=config.export.formats,
        margin=config.gate.margin,
        **production,
    )

    return Pipeline(
        pipeline_name=config.name,
        pipeline_root=str(workdir.artifacts),
        components=[example_gen, reviewer, transform, tuner, trainer, evaluator, pusher],
        enable_cache=True,
        beam_pipeline_args=list(config.beam_args),
        metadata_connection_config=metadata
        or sqlite_metadata_connection_config(str(workdir.metadata)),
    )


def required_data(config: Config) -> str:
    if config.data is None:
        raise InputError("Say where the images are, with --data or the `data` key.")
    return config.data
