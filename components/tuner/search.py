"""Searches the user's space of settings, and keeps those with the least validation loss.

A search is the same each time that it is run, so after a kill it only has to be run again: the
Study remembers the trials that had ended.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

from pixelgate.components.common.errors import InputError, PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.components.common.splits import TRAIN, VALIDATION
from pixelgate.components.common.wording import count
from pixelgate.components.learning.distribute.cluster import in_cluster
from pixelgate.components.learning.loop import DivergedError
from pixelgate.components.learning.plan import make_plan
from pixelgate.components.model.choice import Settings, in_words
from pixelgate.components.networks.catalog import choose_network
from pixelgate.components.tuner.automatic import Decision, best_head, frozen_settings
from pixelgate.components.tuner.scope import is_for_a_head
from pixelgate.components.tuner.space import Range, Space
from pixelgate.components.tuner.study import Study, Validated

_USUAL_TRIALS = 20
_FIRST_AT_RANDOM = 4


def search(study: Study) -> Decision:
    if in_cluster():
        raise InputError("The `tune` keys cannot be used with TF_CONFIG: the workers must agree.")
    if not study.data.size(VALIDATION):
        raise InputError("The `tune` keys need validation images, and there are none.")
    space = study.settings.tune.space or _usual_space(study)
    trials = study.settings.tune.trials or _USUAL_TRIALS
    lists = [values for values in space.values() if isinstance(values, list)]
    tries_all = len(lists) == len(space) and math.prod(map(len, lists)) <= trials

    contest = _Contest(study, math.prod(map(len, lists)) if tries_all else trials)
    if tries_all:
        for values in itertools.product(*lists):
            contest.loss_of(dict(zip(space, values, strict=True)))
    else:
        _bayesian_search(space, contest.loss_of, trials, study)
    if contest.best is None:
        raise PixelgateError("The loss was not finite in any trial. Search lower learning rates.")
    best = contest.best.trial
    reason = (
        f"Of {count(contest.trials, 'trial')}, it has the least loss on validation, "
        f"where it gets {best.accuracy:.1%} of {count(best.images, 'image')} right."
    )
    return Decision(best.settings, reason)


class _Contest:
    def __init__(self, study: Study, trials: int) -> None:
        self._study, self.trials = study, trials
        self._numbers = itertools.count(1)
        self.best: Validated | None = None

    def loss_of(self, point: Settings) -> float:
        log.info("Trial %d of %d: %s", next(self._numbers), self.trials, in_words(point))
        try:
            result = self._try(point)
        except DivergedError:
            log.warning("The loss is not finite with %s.", in_words(point))
            return math.log(len(self._study.data.counts[TRAIN]))  # That of guessing.
        self._study.trials.append(result.trial)
        loser: Validated | None = result
        if self.best is None or result.trial.loss < self.best.trial.loss:
            self.best, loser = result, self.best
        if loser and loser.checkpoints != self.best.checkpoints:
            loser.discard()
        return result.trial.loss

    def _try(self, point: Settings) -> Validated:
        study = self._study
        settings = study.settings.with_settings(point)
        if not is_for_a_head(settings, study.data):
            return study.train(point)
        frozen = frozen_settings(settings.model, study.data.shape)
        result = best_head(study, point | frozen).on_validation()
        study.track(result.trial)
        return result


def _usual_space(study: Study) -> Space:
    settings, data = study.settings, study.data
    space: Space = {"model.resolution": [112, 168, 224, 280], "model.ridge": [0.01, 0.1, 1.0]}
    if not is_for_a_head(settings, data):
        network = choose_network(settings.model, data.shape, len(data.counts[TRAIN]))
        rate = make_plan(settings.train, network.defaults, data.size(TRAIN), 1).learning_rate
        space = {
            "train.learning_rate": Range(min=rate / 4, max=rate * 4, log=True),
            "train.label_smoothing": [0.0, 0.1, 0.2],
            "train.shift": [0.0, 0.0625, 0.125],
        }
    if left_open := {key: space[key] for key in space if key not in settings.recipe}:
        return left_open
    raise InputError(f"tune.trials: {', '.join(space)} are set. Say in tune.space what to search.")


def _bayesian_search(
    space: Space, loss_of: Callable[[Settings], float], trials: int, study: Study
) -> None:
    import keras_tuner

    # KerasTuner's lists must be of one type, so it is given positions in ours.
    dimensions = keras_tuner.HyperParameters()
    for key, values in space.items():
        if isinstance(values, list):
            dimensions.Choice(key, list(range(len(values))))
        else:
            add = dimensions.Int if isinstance(values.min, int) else dimensions.Float
            add(key, values.min, values.max, sampling="log" if values.log else "linear")

    def value(key: str, drawn: Any) -> Any:
        values = space[key]
        if isinstance(values, list):
            return values[drawn]
        rounded = drawn if isinstance(values.min, int) else float(f"{drawn:.3g}")
        return min(max(rounded, values.min), values.max)

    class Search(keras_tuner.BayesianOptimization):
        def run_trial(self, trial: Any, **_: Any) -> float:
            drawn = trial.hyperparameters.values
            try:
                return loss_of({key: value(key, drawn[key]) for key in space})
            except Exception as error:  # KerasTuner would print any other, and carry on.
                raise keras_tuner.errors.FatalError from error

    searcher = Search(
        hyperparameters=dimensions,
        max_trials=trials,
        num_initial_points=_FIRST_AT_RANDOM,
        seed=study.settings.train.seed + 1,  # It takes 0 for no seed.
        directory=study.scratch,
        overwrite=True,
    )
    try:
        searcher.search(verbose=0)
    except keras_tuner.errors.FatalError as error:
        raise error.__cause__ or error from None
