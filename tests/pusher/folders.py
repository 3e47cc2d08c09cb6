"""Version folders without a real graph, for the code that only moves files."""

import tempfile
from pathlib import Path

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import EXTRA_ASSETS, ModelInfo
from pixelgate.components.registry.publish import publish, serving_lock
from pixelgate.components.registry.versions import file_names, releases, withdrawn_models

SHAPE = ImageShape(4, 4, 1)


def write_info(model_dir, model_id, classes=("a", "b")):
    info = ModelInfo(
        model_id=model_id,
        training_key=model_id,
        recipe={},
        classes=classes,
        shape=SHAPE,
        data_fingerprint=model_id,
        settings={"model": {"name": "table"}},
        parameters=0,
        temperature=1,
        history=[],
    )
    (model_dir / EXTRA_ASSETS).mkdir(parents=True)
    info.write(model_dir)
    return info


def push(serving, *model_ids, anchor=None):
    for model_id in model_ids:
        with tempfile.TemporaryDirectory() as name, serving_lock(serving):
            folder = Path(name)
            ModelCard.of(write_info(folder, model_id)).write(folder)
            (folder / "saved_model.pb").write_text(model_id * 10_000)
            withdrawn = withdrawn_models(serving)
            publish(
                folder, file_names(folder), serving, anchor=anchor or model_id, withdrawn=withdrawn
            )


def models(serving):
    """Model ids by version number."""
    return {version.number: release.model_id for version, release in releases(serving).items()}
