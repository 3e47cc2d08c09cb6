"""Picks the images that are worth a person's look."""

import numpy as np

from pixelgate.components.evaluator.evaluation import Gallery, Mistake
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.pairing import Pairing

_SURE = 0.9


def galleries(
    answers: Answers, labels: np.ndarray, names: np.ndarray, served: Pairing | None
) -> dict[str, Gallery]:
    """`labels` has one entry for each answer, and `names` one for each of today's images."""
    wrong = answers.predictions != labels
    served = served and (served.as_served or served)
    regressed = wrong & np.isin(answers.rows, served.rows[served.theirs] if served else [])

    # Confident learning: the model is as sure of another class as it usually is of that class's
    # own images. A served model that agrees with the label clears it.
    classes = len(answers.classes)
    of_label = answers.probabilities[np.arange(len(labels)), labels]
    usual = np.bincount(labels, of_label, classes) / np.bincount(labels, None, classes).clip(1)
    suspect = wrong & ~regressed & (answers.confidence >= usual.clip(_SURE)[answers.predictions])

    def gallery(chosen: np.ndarray) -> Gallery:
        indices = np.flatnonzero(chosen)
        surest = indices[np.argsort(-answers.confidence[indices], kind="stable")]
        mistakes = [
            Mistake(
                name=names[answers.rows[index]],
                label=answers.classes[labels[index]],
                predicted=answers.classes[answers.predictions[index]],
                confidence=answers.confidence[index],
                row=answers.rows[index],
            )
            for index in surest
        ]
        return Gallery.of(mistakes)

    return {
        "regressions": gallery(regressed),
        "suspect_labels": gallery(suspect),
        "confident_mistakes": gallery(wrong & ~regressed & ~suspect),
    }
