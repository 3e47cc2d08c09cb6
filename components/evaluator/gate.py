"""Decides whether a model may replace the served one."""

import numpy as np
from scipy.stats import binomtest

from pixelgate.components.common.errors import InputError
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.scoring import Scores

_SIGNIFICANCE = 0.05


def judge(
    candidate: Scores, served: Scores | None, served_version: int | None, options: GateOptions
) -> Evaluation:
    correct = candidate.correct[candidate.unseen]
    if not len(correct):
        raise InputError("Every test image is a copy of a training image, so none can be scored.")
    guessing = np.unique(candidate.labels[candidate.unseen], return_counts=True)[1].max() / len(
        correct
    )
    blessed = binomtest(correct.sum(), len(correct), guessing, "greater").pvalue < _SIGNIFICANCE
    beats = "beats" if blessed else "is not shown to beat"
    reason = f"{correct.mean():.2%} {beats} guessing the commonest class ({guessing:.2%})."

    served_accuracy = None
    if served and (fair := candidate.unseen & served.unseen).any():
        accuracy, served_accuracy = candidate.correct[fair].mean(), served.correct[fair].mean()
        if blessed:
            blessed = accuracy >= served_accuracy - options.margin
            holds = "holds up" if blessed else "does not hold up"
            reason = (
                f"{accuracy:.2%} {holds} against version {served_version} ({served_accuracy:.2%})."
            )
    return Evaluation(
        blessed=blessed,
        reason=reason,
        accuracy=correct.mean(),
        test_images=len(correct),
        served_version=served_version,
        served_accuracy=served_accuracy,
    )
