"""The checks that need no other model: against guessing, and against the user's floors."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import binomtest

from pixelgate.components.common.wording import count, listed
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.model.card import ModelScores

_SIGNIFICANCE = 0.05
_SHUFFLES = 2000
# On fewer, only a perfect score would be significant, and it would take luck to be published.
_FEWEST_TO_PROVE = 10
_WIDEST_TELLING_INTERVAL = 0.25


def beats_guessing(labels: np.ndarray, predictions: np.ndarray) -> Check:
    """By accuracy or, since a rare class hardly moves that, by balanced accuracy."""
    images, right, sizes = len(labels), np.sum(labels == predictions), np.bincount(labels)
    score, guessing = f"{right / images:.2%} on {count(images, 'image')}", sizes.max() / images
    name = "Better than guessing"
    if binomtest(int(right), images, guessing, "greater").pvalue < _SIGNIFICANCE:
        finding = f"{score} beats always guessing the commonest class ({guessing:.2%})."
        return Check(name=name, passed=True, finding=finding)

    blind = 1 / np.count_nonzero(sizes)
    weights = blind / sizes[labels]
    balanced = weights @ (labels == predictions)
    random = np.random.default_rng(0)
    shuffled = [weights @ (labels == random.permutation(predictions)) for _ in range(_SHUFFLES)]
    is_proved = np.mean(np.array(shuffled) >= balanced - 1e-9) < _SIGNIFICANCE
    passed = is_proved or (images < _FEWEST_TO_PROVE and balanced > blind + 1e-9)
    finding = (
        f"{score}, or {balanced:.2%} balanced, with every class weighing the same, "
        f"{'beats' if passed else 'is not shown to beat'} guessing ({blind:.2%} balanced)."
    )
    return Check(name=name, passed=passed, finding=finding)


def first_model_cautions(scores: ModelScores) -> Iterator[str]:
    low, high = scores.interval
    if high - low > _WIDEST_TELLING_INTERVAL:
        yield (
            f"{count(scores.test_images, 'test image')} put the accuracy anywhere from {low:.0%} "
            f"to {high:.0%}. Try the model on more before you rely on it."
        )


def floor_checks(scores: ModelScores, options: GateOptions) -> Iterator[Check]:
    if options.min_accuracy is not None:
        yield _reaches_accuracy(scores, options.min_accuracy)
    if options.min_recall is not None or options.min_class_recall:
        yield _reaches_recall(scores, options)


def _reaches_accuracy(scores: ModelScores, floor: float) -> Check:
    passed = scores.accuracy >= floor
    return Check(
        name="Accuracy floor",
        passed=passed,
        finding=f"{scores.accuracy:.2%} {'reaches' if passed else 'is below'} "
        f"gate.min_accuracy ({floor:.2%}).",
    )


def _reaches_recall(scores: ModelScores, options: GateOptions) -> Check:
    recalls = {each.name: each.recall for each in scores.per_class}
    floors = dict.fromkeys(recalls, options.min_recall) | options.min_class_recall
    short = []
    for name, floor in floors.items():
        if name not in recalls:
            short.append(f"{name!r} is not a class")
        elif floor and (recall := recalls[name]) is None:
            short.append(f"{name!r} has no test image")
        elif floor and recall is not None and recall < floor:
            short.append(f"{name!r} has {recall:.1%} of the {floor:.1%} required")
    return Check(
        name="Recall floors",
        passed=not short,
        finding=f"Not every floor for recall is reached: {listed(short)}."
        if short
        else "Every class reaches its floor for recall.",
    )
