"""Tests whether images are unlike a model's baseline, and says in what way.

A change counts only if it is past chance, so that a few images raise no false alarm, and large, so
that a great many raise none over a trifle.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import fisher_exact

from pixelgate.components.common.wording import listed
from pixelgate.components.model.baseline import (
    CONFIDENCE,
    DISTANCE,
    UNFAMILIAR_SHARE,
    Baseline,
    Spread,
)

# For each of a dozen tests, so under 1% for all of them together.
_SIGNIFICANCE = 0.0005
_LEAST_UNFAMILIAR_SHARE = 0.1
_LEAST_SHARE_OF_CLASSES_MOVED = 0.15
_LEAST_SHARE_MOVED = 0.2
_DIGITS = 3  # Two processors differ past that, and values that are all alike would seem to move.

# What a fall and a rise are called. Surer and more familiar answers are no cause for alarm.
_WORDS = {
    CONFIDENCE: ("The model is less sure", None),
    DISTANCE: (None, "The images lie farther from the training images"),
    "brightness": ("The images are darker", "The images are brighter"),
    "contrast": ("The images have less contrast", "The images have more contrast"),
    "sharpness": ("The images are more blurred", "The images are sharper or noisier"),
    "colour": ("The images have less colour", "The images have more colour"),
}


class Change(NamedTuple):
    kind: str
    """`unfamiliar`, `classes`, or the name of a measure."""
    finding: str


def find_drift(
    baseline: Baseline,
    classes: Sequence[str],
    answers: np.ndarray,
    measures: Mapping[str, np.ndarray],
) -> list[Change]:
    """`answers` are positions among the `classes`. No two of the images may be copies."""
    changes = [*_more_unfamiliar(baseline, measures[DISTANCE])]
    changes += _other_classes(baseline, classes, answers)
    for name in _WORDS:
        if name in baseline.measures:
            changes += _moved(name, baseline.measures[name], measures[name])
    return changes


def _more_unfamiliar(baseline: Baseline, distances: np.ndarray) -> Iterator[Change]:
    found, images = np.count_nonzero(distances > baseline.threshold), len(distances)
    # The fewer images the threshold was set on, the less surely it flags only its share.
    held_out = baseline.measures.get(DISTANCE)
    before = held_out.images if held_out else sum(baseline.answers)
    usual = math.ceil(UNFAMILIAR_SHARE * before)
    chance = fisher_exact([[found, images - found], [usual, before - usual]], "greater").pvalue
    if chance < _SIGNIFICANCE and found / images >= _LEAST_UNFAMILIAR_SHARE:
        finding = f"{found / images:.0%} are unfamiliar, against {UNFAMILIAR_SHARE:.0%} as a rule."
        yield Change("unfamiliar", finding)


def _other_classes(
    baseline: Baseline, classes: Sequence[str], answers: np.ndarray
) -> Iterator[Change]:
    counts, usual_counts = np.bincount(answers, minlength=len(classes)), np.array(baseline.answers)
    shares, usual_shares = counts / counts.sum(), usual_counts / usual_counts.sum()
    rise = shares - usual_shares

    def is_past_chance(index: int) -> bool:
        table = [[each[index], each.sum() - each[index]] for each in (counts, usual_counts)]
        return fisher_exact(table).pvalue < _SIGNIFICANCE / len(classes)

    moved = [index for index in np.argsort(-np.abs(rise)) if is_past_chance(index)]
    gained, lost = rise[moved].clip(min=0).sum(), -rise[moved].clip(max=0).sum()
    if max(gained, lost) >= _LEAST_SHARE_OF_CLASSES_MOVED:
        parts = [f"{classes[i]!r} from {usual_shares[i]:.0%} to {shares[i]:.0%}" for i in moved]
        yield Change("classes", f"The mix of classes has changed: {listed(parts)}.")


def _moved(name: str, usual: Spread, values: np.ndarray) -> Iterator[Change]:
    """Kolmogorov and Smirnov's test, once in each direction."""
    before, now = np.round(usual.percentiles, _DIGITS), np.sort(values.astype(float).round(_DIGITS))
    marks = np.concatenate([before, now])
    below_before = np.searchsorted(before, marks, "right") / len(before)
    below_now = np.searchsorted(now, marks, "right") / len(now)
    fall, rise = (below_now - below_before).max(), (below_before - below_now).max()
    words, share = (_WORDS[name][0], fall) if fall > rise else (_WORDS[name][1], rise)

    images = 1 / (1 / usual.images + 1 / len(now))
    chance = math.exp(-2 * images * share**2)
    if words and chance < _SIGNIFICANCE and share >= _LEAST_SHARE_MOVED:
        form = ".1%" if name == CONFIDENCE else ".3g"
        medians = f"{np.median(before):{form}} to {np.median(now):{form}}"
        yield Change(name, f"{words}: the median {name} went from {medians}.")
