"""The choice with no configuration: a head on frozen DINOv2, unless training beats it."""

from typing import NamedTuple

from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.common.wording import count
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.choice import Settings, Trial
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.catalog import usual_network
from pixelgate.components.networks.options import DINOV2, ModelOptions
from pixelgate.components.networks.weights import NoWeightsError
from pixelgate.components.tuner.study import CrossValidated, Study

# With less error than this, nothing costlier is tried.
_MUCH_ERROR = 0.04
_MOST_CROSS_VALIDATED = 4000
_FINER_RESOLUTION = 224
_IMAGES_AT_TWO_RESOLUTIONS = 600
# Finer images make every answer nearly twice as slow.
_LOSS_THAT_PAYS_FOR_FINER = 0.95
_FEWEST_IMAGES_TO_FINE_TUNE = 1000
_FEWEST_IN_A_CLASS_TO_FINE_TUNE = 50
_FEWEST_TO_COMPARE_ON = 30


class Decision(NamedTuple):
    settings: Settings
    reason: str


def choose_automatically(study: Study) -> Decision:
    head = _best_resolution(study)
    frozen, images = head.trial, count(head.trial.images, "image")
    reason = f"Frozen, it gets {frozen.accuracy:.1%} of {images} right in cross-validation."
    if 1 - frozen.accuracy < _MUCH_ERROR:
        return Decision(frozen.settings, f"{reason} That leaves training little to gain.")
    rival = _rival(study, frozen.settings)
    if rival is None:
        return Decision(frozen.settings, reason)
    if study.data.size(VALIDATION) < _FEWEST_TO_COMPARE_ON:
        return Decision(frozen.settings, f"{reason} Too few images validate to try training.")

    name, settings = rival
    try:
        trained = study.train(settings)
    except NoWeightsError:
        return Decision(frozen.settings, f"{reason} The weights for {name} are out of reach.")
    held_out = head.on_validation()
    study.trials += [held_out.trial, trained.trial]
    reason = (
        f"On validation, {name} gets {trained.trial.accuracy:.1%}, and a head on frozen "
        f"{DINOV2} {held_out.trial.accuracy:.1%}."
    )
    if beats(trained.trial, held_out.trial):
        return Decision(settings, reason)
    trained.discard()
    return Decision(frozen.settings, f"{reason} Training has to win in both accuracy and loss.")


def frozen_settings(model: ModelOptions, shape: ImageShape) -> Settings:
    resolution = model.resolution or dinov2.usual_resolution(shape)
    return {"model.name": DINOV2, "model.tuned_stages": 0, "model.resolution": resolution}


def best_head(
    study: Study, settings: Settings, most_images: int = _MOST_CROSS_VALIDATED
) -> CrossValidated:
    heads = list(study.heads(settings, most_images))
    study.trials += [head.trial for head in heads]
    return min(heads, key=lambda head: head.trial.loss)


def beats(one: Trial, other: Trial) -> bool:
    """Few images validate, so one measure alone would often lead by chance."""
    return one.accuracy > other.accuracy and one.loss < other.loss


def _best_resolution(study: Study) -> CrossValidated:
    given, shape = study.settings.model.resolution, study.data.shape
    usual = frozen_settings(study.settings.model, shape)
    head = best_head(study, usual)
    has_finer_detail = shape.height * shape.width > usual["model.resolution"] ** 2
    if given or not has_finer_detail or 1 - head.trial.accuracy < _MUCH_ERROR:
        return head

    finer = usual | {"model.resolution": _FINER_RESOLUTION}
    is_sampled = head.trial.images > _IMAGES_AT_TWO_RESOLUTIONS
    coarse = best_head(study, usual, _IMAGES_AT_TWO_RESOLUTIONS) if is_sampled else head
    fine = best_head(study, finer, _IMAGES_AT_TWO_RESOLUTIONS)
    if fine.trial.loss > _LOSS_THAT_PAYS_FOR_FINER * coarse.trial.loss:
        return head
    return best_head(study, finer) if is_sampled else fine


def _rival(study: Study, frozen: Settings) -> tuple[str, Settings] | None:
    """The training that is likeliest to beat the head, if there are images enough for it."""
    model, shape, counts = study.settings.model, study.data.shape, study.data.counts[TRAIN]
    usual = usual_network(shape).name
    if shape.is_small and not model.asks_for_dinov2:
        return f"{usual} from scratch", {"model.name": usual}
    fewest = max(_FEWEST_IMAGES_TO_FINE_TUNE, _FEWEST_IN_A_CLASS_TO_FINE_TUNE * len(counts))
    if model.tuned_stages == 0 or model.ridge or study.data.size(TRAIN) < fewest:
        return None
    if not model.asks_for_dinov2:
        # On images unlike those that DINOv2 knows, it gains more than tuning DINOv2's last blocks.
        return f"fine-tuned {usual}", {"model.name": usual}
    tuned = {key: value for key, value in frozen.items() if key != "model.ridge"}
    return "fine-tuning", tuned | {"model.tuned_stages": dinov2.TUNED_BLOCKS}
