"""Picks the images that are worth a person's look."""

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.evaluator.evaluation import Gallery, Mistake
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.pairing import Pairing
from pixelgate.components.learning.audit import Suspect


def galleries(
    answers: Answers,
    labels: np.ndarray,
    table: ImageTable,
    served: Pairing | None,
    suspects: list[Suspect],
) -> dict[str, Gallery]:
    """`labels` has one entry for each answer, and `table` is of today's images."""
    wrong = answers.predictions != labels
    served = served and (served.as_served or served)
    regressed = wrong & np.isin(answers.rows, served.rows[served.theirs] if served else [])

    # A served model that agrees with the label clears it.
    cleared = set(answers.rows[regressed].tolist())
    suspects = [each for each in suspects if each.row not in cleared]
    suspect = np.isin(answers.rows, [each.row for each in suspects])
    doubted = [
        Mistake(
            name=table.names[row],
            label=table.labels[row],
            predicted=suggestion,
            confidence=score,
            row=row,
        )
        for row, suggestion, score in suspects
    ]

    def gallery(chosen: np.ndarray) -> Gallery:
        indices = np.flatnonzero(chosen)
        surest = indices[np.argsort(-answers.confidence[indices], kind="stable")]
        mistakes = [
            Mistake(
                name=table.names[answers.rows[index]],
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
        "suspect_labels": Gallery.of(doubted),
        "confident_mistakes": gallery(wrong & ~regressed & ~suspect),
    }
