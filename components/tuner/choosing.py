"""Whether there is anything to choose, and whether the served model's choice still stands."""

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.components.learning.recipe import recipe_of
from pixelgate.components.model.choice import Basis, Choice
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.catalog import SMALLEST_RESNET_SIDE, usual_network
from pixelgate.components.networks.options import DINOV2
from pixelgate.components.registry.versions import served_version
from pixelgate.components.tuner.automatic import choose_automatically
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.study import Study

_OF_A_HEAD = {"model.name", "model.resolution", "model.readout", "model.ridge", "train.seed"}
_OF_A_BACKBONE = {"model.weights", "model.tuned_stages", "files"}
# Embedding more small images takes longer than training on them, and gains less.
_MOST_SMALL_IMAGES_TO_WEIGH = 20_000


def choose(study: Study) -> Choice:
    settings, shape, recipe = study.settings, study.data.shape, study.settings.recipe
    if reason := why_nothing_is_open(settings, study.data):
        return Choice(reason=reason, recipe=recipe)

    served = _served_choice(settings)
    stands = served and served.basis and served.basis.still_describes(study.table, shape)
    if served and stands and served.recipe == recipe:
        log.info("The data has not changed much, so the served model's settings stay.")
        return served
    if not (settings.model.asks_for_dinov2 or dinov2.has_weights()):
        how = "trains from scratch" if shape.is_small else "is used"
        reason = (
            f"The weights of {DINOV2} are not cached, and the Hugging Face hub is out of reach, "
            f"so {usual_network(shape).name} {how}."
        )
        return Choice(reason=reason, recipe=recipe)

    decision = choose_automatically(study)
    basis = Basis.of(study.table, shape)
    return Choice(**decision._asdict(), recipe=recipe, trials=study.trials, basis=basis)


def why_nothing_is_open(settings: TunerSettings, data: DataSummary) -> str | None:
    """None if the data is to decide between the frozen network and training."""
    model, shape = settings.model, data.shape
    if model.file or model.function or model.name not in (None, DINOV2):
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


def _served_choice(settings: TunerSettings) -> Choice | None:
    version = served_version(settings.serving_dir) if settings.serving_dir else None
    try:
        return ModelInfo.read(version.path).choice if version else None
    except (OSError, ValueError, PixelgateError):  # The gate says what is wrong with it.
        return None
