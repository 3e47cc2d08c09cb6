"""Sets the candidate beside what is served, and beside the versions that went before."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.evaluator.classes import check_classes, find_lookalikes
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing, pair
from pixelgate.components.evaluator.scoring import Scorer
from pixelgate.components.model.card import ModelCard, ModelScores
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.versions import (
    Version,
    served_version,
    standing_versions,
    withdrawn_models,
)


@dataclass(frozen=True)
class Candidate:
    info: ModelInfo
    answers: Answers
    scores: ModelScores
    labels: np.ndarray
    """For the whole test split, as positions in the candidate's classes."""


@dataclass
class Production:
    version: int | None = None
    is_candidate: bool = False
    served: Pairing | None = None
    earlier: list[Pairing] = field(default_factory=list)
    anchor: tuple[str, Pairing] | None = None
    checks: list[Check] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def survey(
    serving_dir: Path, candidate: Candidate, scorer: Scorer, options: GateOptions
) -> Production:
    served = served_version(serving_dir)
    if served is None:
        return Production()
    if served.holds(candidate.info.model_id):
        return Production(served.number, is_candidate=True)
    production, release = Production(served.number), served.release
    if finding := _rolled_back(serving_dir, candidate.info):
        production.checks.append(Check(name="Not rolled back", passed=False, finding=finding))
    if release is None:
        production.checks.append(_incomparable(served, "pixelgate did not publish it"))

    for model_id, version in standing_versions(serving_dir).items():
        try:
            card, answers = _examine(version, scorer)
        except PixelgateError as error:
            cause = str(error).rstrip(".")
            if version == served and model_id != candidate.info.model_id:
                production.checks.append(_incomparable(version, cause))
            else:
                production.cautions.append(_incomparable(version, cause).finding)
            continue
        pairing = pair(
            candidate.answers, answers, version.number, candidate.labels, options.renamed_classes
        )
        if version == served:
            lookalikes = find_lookalikes(candidate.answers, answers, candidate.labels)
            production.checks.append(check_classes(candidate.scores, card, lookalikes, options))
            production.served = pairing
            if pairing is None:
                cause = "no test image is of a class that it knows, and new to it"
                production.checks.append(_incomparable(version, cause))
        elif pairing:
            production.earlier.append(pairing)
        if pairing and release and model_id == release.anchor:
            production.anchor = model_id, pairing
        if card.overridden:
            break  # Someone accepted a fall here, so what came before sets no bar.
    return production


def _rolled_back(serving_dir: Path, model: ModelInfo) -> str | None:
    withdrawn = withdrawn_models(serving_dir)
    if same := withdrawn.get(model.model_id):
        return f"This is the model of version {same.version}, which was rolled back."
    for earlier in withdrawn.values():
        if earlier.is_repeated_by(model):
            return (
                f"This model has the data and options of version {earlier.version}, "
                "which was rolled back."
            )
    return None


def _examine(version: Version, scorer: Scorer) -> tuple[ModelCard, Answers]:
    if not version.is_intact():
        raise PixelgateError("its files have changed since it was published")
    answers, _ = scorer.score(version.path, f"Scoring version {version.number}", may_refuse=True)
    return ModelCard.read(version.path), answers


def _incomparable(version: Version, cause: str) -> Check:
    finding = f"Nothing can be compared with version {version.number}: {cause}."
    return Check(name=f"As good as version {version.number}", passed=False, finding=finding)
