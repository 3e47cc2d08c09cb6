"""Where the frozen network is weighed at all."""

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.components.learning.recipe import recipe_of
from pixelgate.components.networks.catalog import SMALLEST_RESNET_SIDE
from pixelgate.components.tuner.options import TunerSettings

_OF_A_HEAD = {"model.name", "model.resolution", "model.readout", "model.ridge", "train.seed"}
_OF_A_BACKBONE = {"model.weights", "model.tuned_stages", "files"}
# Embedding more small images takes longer than training on them, and gains less.
_MOST_SMALL_IMAGES_TO_WEIGH = 20_000


def why_nothing_is_open(settings: TunerSettings, data: DataSummary) -> str | None:
    """None if the data is to decide between the frozen network and training."""
    model, shape = settings.model, data.shape
    if model.rules_out_dinov2:
        return "The configuration names the network."
    if in_cluster():
        return "The workers of a cluster must agree, so none of them chooses."
    if model.is_frozen:
        return None
    if shape.is_small and not model.asks_for_dinov2:
        if shape.channels == 1 or min(shape[:2]) < SMALLEST_RESNET_SIDE:
            return "Images like these are learnt best from scratch."
        if data.size(TRAIN) > _MOST_SMALL_IMAGES_TO_WEIGH:
            return "So many small images are learnt soonest from scratch."

    of_a_loop = recipe_of(model, settings.train).keys() - _OF_A_HEAD
    if model.asks_for_dinov2 and not model.tuned_stages:
        of_a_loop -= _OF_A_BACKBONE
    if settings.train.workers > 1:
        of_a_loop.add("train.workers")
    if of_a_loop - {"files"}:
        return f"{min(of_a_loop - {'files'})} is set, so no frozen network is weighed."
    return None


def is_for_a_head(settings: TunerSettings, data: DataSummary) -> bool:
    """Whether these settings come to a frozen network, if no training is weighed against it."""
    suits_it = settings.model.asks_for_dinov2 or not data.shape.is_small
    return suits_it and why_nothing_is_open(settings, data) is None
