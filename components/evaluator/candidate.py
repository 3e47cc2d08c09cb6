"""The new model's answers to the evidence."""

import math
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pixelgate.components.common.arrays import NOWHERE, positions
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import TEST
from pixelgate.components.common.wording import count
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.ledger_entries import kept_answers
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.scoring import Evidence, Scorer
from pixelgate.components.model.held_out import HeldOut
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.components.registry.ledger import Ledger

_FILES_TRIED = 48
# It has trained on these files, so it should do better on them than when they were held out.
_MOST_LOST_IN_EXPORT = 0.15


@dataclass
class Candidate:
    info: ModelInfo
    labels: np.ndarray
    """For all the evidence, as positions in the model's classes."""
    answers: Answers
    """One for each picture that can be put to it fairly."""
    left_out: int = 0
    """Today's test images of which it trained on a copy."""
    warmup_answers: list[list[float]] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    held_out_rows: np.ndarray = field(default_factory=lambda: np.arange(0))
    """Those of its answers that come from embeddings, and not from files."""


def examine_candidate(
    artifact_dir: Path, evidence: Evidence, own_ledger: Ledger | None
) -> Candidate:
    """A model that is served already has a ledger, and need not be run again."""
    model_dir, table = saved_model_dir(artifact_dir), evidence.table
    info = ModelInfo.read(model_dir)
    position = {label: index for index, label in enumerate(info.classes)}
    if unknown := set(table.labels) - position.keys():
        raise InputError(f"The data has the class {min(unknown)!r}, which the model lacks.")
    labels = np.array([position[label] for label in table.labels])

    untrained, held_out = (
        evidence.untrained_test_rows(model_dir),
        _held_out(artifact_dir, info, evidence),
    )
    fair = np.union1d(untrained, held_out.rows)
    if not np.any(fair < len(evidence.today)):
        raise InputError("Every test image is a copy of a training image, so none can be scored.")
    left_out = len(np.setdiff1d(np.flatnonzero(evidence.today.splits == TEST), fair))
    rows = evidence.once_each(fair)
    if own_ledger and (kept := kept_answers(own_ledger, info.classes, table)):
        return Candidate(info, labels, kept.only(rows), left_out)

    with closing(Scorer(model_dir, evidence, "Scoring")) as scorer:
        answers = scorer.score(np.intersect1d(rows, untrained)).joined(held_out.only(rows))
        candidate = Candidate(info, labels, answers, left_out, scorer.warmup_answers())
        candidate.held_out_rows = held_out.rows
        tried = held_out.rows[table.splits[held_out.rows] == TEST]
        if len(tried):
            tried = tried[:: math.ceil(len(tried) / _FILES_TRIED)]
            candidate.checks.append(
                _works_on_files(scorer.score(tried), held_out.only(tried), labels)
            )
    if not np.isfinite(answers.probabilities).all():
        raise InputError("The model's answers are not finite. Try a lower train.learning_rate.")
    return candidate


def _held_out(artifact_dir: Path, info: ModelInfo, evidence: Evidence) -> Answers:
    held_out = HeldOut.read(artifact_dir) or HeldOut(
        np.arange(0), np.empty((0, len(info.classes)), "f4")
    )
    found = positions(evidence.today.ids, held_out.ids)
    rows = np.flatnonzero(found != NOWHERE)
    return Answers(info.classes, rows, held_out.probabilities[found[rows]])


def _works_on_files(exported: Answers, held_out: Answers, labels: np.ndarray) -> Check:
    """Held-out answers come from embeddings, and say nothing of the SavedModel."""
    right, expected = (
        np.sum(each.predictions == labels[each.rows]) for each in (exported, held_out)
    )
    files = len(exported.rows)
    return Check(
        name="Works on the original files",
        passed=bool(np.isfinite(exported.probabilities).all())
        and expected - right <= _MOST_LOST_IN_EXPORT * files,
        finding=f"The exported model gets {right} of {count(files, 'original file')} right, "
        f"and {expected} when each was held out.",
    )
