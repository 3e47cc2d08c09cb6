"""Whether there is anything to choose, and whether the served model's choice still stands."""

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.learning.distribute.devices import configure_tensorflow
from pixelgate.components.model.choice import Basis, Choice
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.catalog import usual_network
from pixelgate.components.networks.options import DINOV2
from pixelgate.components.registry.versions import served_version
from pixelgate.components.tuner.automatic import choose_automatically
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.scope import why_nothing_is_open
from pixelgate.components.tuner.search import search
from pixelgate.components.tuner.study import Study


def choose(study: Study) -> Choice:
    settings, shape, recipe = study.settings, study.data.shape, study.settings.recipe
    searches = settings.tune.searches
    if not searches and (reason := why_nothing_is_open(settings, study.data)):
        return Choice(reason=reason, recipe=recipe)

    served = _served_choice(settings)
    stands = served and served.basis and served.basis.still_describes(study.table, shape)
    if served and stands and served.recipe == recipe:
        log.info("The data has not changed much, so the served model's settings stay.")
        return served
    if not (searches or settings.model.asks_for_dinov2 or dinov2.has_weights()):
        how = "trains from scratch" if shape.is_small else "is used"
        reason = (
            f"The weights of {DINOV2} are not cached, and the Hugging Face hub is out of reach, "
            f"so {usual_network(shape).name} {how}."
        )
        return Choice(reason=reason, recipe=recipe, is_makeshift=True)

    configure_tensorflow(settings.train)  # A trial would be too late, after the embedding.
    decision = search(study) if searches else choose_automatically(study)
    basis = Basis.of(study.table, shape)
    return Choice(**decision._asdict(), recipe=recipe, trials=study.trials, basis=basis)


def _served_choice(settings: TunerSettings) -> Choice | None:
    version = served_version(settings.serving_dir) if settings.serving_dir else None
    try:
        return ModelInfo.read(version.path).choice if version else None
    except (OSError, ValueError, PixelgateError):  # The gate says what is wrong with it.
        return None
