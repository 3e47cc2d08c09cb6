"""Keeps a network of the user's with its model, since only their code could build it again."""

from pathlib import Path

import keras

from pixelgate.components.common.progress import log
from pixelgate.components.model.info import EXTRA_ASSETS, ModelInfo

OWN_NETWORK_FILE = f"{EXTRA_ASSETS}/network.keras"


def is_own_network(info: ModelInfo) -> bool:
    return not {"file", "function"}.isdisjoint(info.settings.get("model", {}))


def save_own_network(network: keras.Model, model_dir: Path) -> None:
    try:
        network.save(model_dir / OWN_NETWORK_FILE)
    except (NotImplementedError, TypeError, ValueError) as error:
        (model_dir / OWN_NETWORK_FILE).unlink(missing_ok=True)
        cause = str(error).strip().partition("\n")[0]
        log.warning("Keras cannot save your network, so it has no .keras export: %s", cause)
