"""What has changed since the served version was made: the likely cause of any fall."""

from pixelgate.components.artifacts.changes import describe_changes
from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.evaluator.evaluation import ChangedSetting, Changes
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import served_version


def changes_since_served(setting: Setting, model: ModelInfo | None = None) -> Changes | None:
    """None if nothing is served. Without a `model`, only the data is compared."""
    version = served_version(setting.serving_dir)
    if version is None:
        return None
    changes = Changes(version=version.number, data=[])
    if not version.is_intact():
        return changes
    served = ModelInfo.read(version.path)
    if served.data_fingerprint != DataSummary.read(setting.examples_dir).fingerprint:
        changes.data = _in_data(Ledger.of_version(setting.ledger_dir, version), setting)
    if model:
        changes.settings = _in_settings(served, model)
    return changes


def _in_data(ledger: Ledger | None, setting: Setting) -> list[str]:
    if ledger is None:
        return ["The data differs, and that version has no ledger to say how."]
    before, now = ledger.table, ImageTable.read(setting.examples_dir)
    return describe_changes(
        zip(before.ids, before.labels, strict=True), zip(now.ids, now.labels, strict=True)
    )


def _in_settings(served: ModelInfo, model: ModelInfo) -> list[ChangedSetting]:
    """The options that the user chose and, apart from those, what the automatic ones came to."""
    changed = [
        ChangedSetting(key=key, served=served.recipe.get(key), now=model.recipe.get(key))
        for key in sorted(served.recipe.keys() | model.recipe.keys())
        if served.recipe.get(key) != model.recipe.get(key)
    ]
    for each in changed:
        if each.key == "files":
            each.key = "The digest of the network's files"
    chosen, before, now = {each.key for each in changed}, _outcomes(served), _outcomes(model)
    return changed + [
        ChangedSetting(key=key, served=before[key], now=now[key])
        for key in before
        if key not in chosen and before[key] and now[key] and before[key] != now[key]
    ]


def _outcomes(model: ModelInfo) -> dict[str, str | int | None]:
    """Each under the key that would bring it back. A user's own network has no name."""
    return {
        "images.size": f"{model.shape.width}x{model.shape.height}",
        "images.channels": model.shape.channels,
        "model.name": model.settings["model"].get("name"),
    }
