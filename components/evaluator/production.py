"""Sets the candidate beside what is served, and beside the versions that went before."""

from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE, firsts
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.evaluator.candidate import Candidate
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.gate import Gate
from pixelgate.components.evaluator.ledger_entries import kept_answers
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.pairing import Pairing, pair
from pixelgate.components.evaluator.renames import current_names
from pixelgate.components.evaluator.scoring import Evidence, Scorer
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.learning.served_head import head_probabilities
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import TRAINED_ON_FILE, ModelInfo
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import Version, standing_versions


@dataclass
class Production:
    """How the candidate stands to the published versions."""

    gate: Gate | None = None
    """None if the served version cannot be compared."""
    has_same_recipe: bool = False
    anchor: tuple[str, Pairing] | None = None
    checks: list[Check] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def compare_with_production(
    served: Version, candidate: Candidate, evidence: Evidence, setting: Setting
) -> Production:
    production, release = Production(), served.release
    if release is None:
        production.checks.append(_incomparable(served, "pixelgate did not publish it"))

    pairings: dict[Version, Pairing] = {}
    for model_id, version in standing_versions(setting.serving_dir).items():
        try:
            pairing = _pair_with(version, version == served, candidate, evidence, setting)
        except PixelgateError as error:
            problem = _incomparable(version, str(error).rstrip("."))
            if version == served and model_id != candidate.info.model_id:
                production.checks.append(problem)
            else:
                production.cautions.append(problem.finding)
            continue
        if version == served:
            production.has_same_recipe = _same_recipe(candidate.info, ModelInfo.read(served.path))
            # With its recipe, and data that passed the review, there is nothing left to doubt.
            if not (pairing or production.has_same_recipe):
                cause = "no test image is of a class that it knows, and new to it"
                production.checks.append(_incomparable(version, cause))
        if pairing:
            pairings[version] = pairing
        if pairing and release and model_id == release.anchor:
            production.anchor = model_id, pairing
        if ModelCard.read(version.path).overridden:
            break  # Someone accepted a fall here, so earlier versions are not compared.

    if pairing := pairings.pop(served, None):
        settled = np.ones(len(pairing.rows), bool)
        if ledger := Ledger.of_version(setting.ledger_dir, served):
            settled = ledger.table.rows_of(evidence.table)[pairing.rows] != NOWHERE
        production.gate = Gate(
            options=setting.options,
            classes=candidate.info.classes,
            served=pairing,
            settled=settled,
            is_routine=production.has_same_recipe,
            earlier=list(pairings.values()),
        )
    return production


def _pair_with(
    version: Version, is_served: bool, candidate: Candidate, evidence: Evidence, setting: Setting
) -> Pairing | None:
    if not version.is_intact():
        raise PixelgateError("its files have changed since it was published")
    classes, table = ModelInfo.read(version.path).classes, evidence.table
    ledger = Ledger.of_version(setting.ledger_dir, version)
    answers = kept_answers(ledger, classes, table) if ledger else None
    if is_served or not answers:
        rows = np.intersect1d(
            evidence.untrained_test_rows(version.path, ledger), candidate.answers.rows
        )
        rows = np.setdiff1d(rows, answers.rows) if answers else rows
        scored = _score(version, rows, candidate, evidence, setting)
        answers = answers.joined(scored) if answers else scored

    before = ledger.table if ledger else table.take(np.arange(0))
    names = current_names(classes, before, evidence.today, setting.options.renamed_classes)
    fair = fair_rows(
        before, table, names, np.isin(table.ids, np.load(version.path / TRAINED_ON_FILE))
    )
    return pair(
        candidate.answers, answers.only(fair), version.number, candidate.labels, [*names.values()]
    )


def _score(
    version: Version, rows: np.ndarray, candidate: Candidate, evidence: Evidence, setting: Setting
) -> Answers:
    """On the original files, unless the candidate's answers come from embeddings too."""
    is_held_out = np.isin(rows, candidate.held_out_rows)
    if len(rows) and is_held_out.all():
        by_head = head_probabilities(version.path, setting.examples_dir, setting.store_dir, rows)
        if by_head is not None:
            return Answers(ModelInfo.read(version.path).classes, rows, by_head)
    with closing(Scorer(version.path, evidence, f"Scoring version {version.number}")) as scorer:
        return scorer.score(rows, may_refuse=True)


def fair_rows(
    before: ImageTable, now: ImageTable, names: dict[str, str], is_trained: np.ndarray
) -> np.ndarray:
    """Of `now`, the rows on which the version that was accepted with `before` can be judged.

    A label that has changed is a claim, and no evidence. And where the version trained on an
    image, its answer was held out from its group as that was then: joined to another, the image
    is now the harder question.
    """
    twins = before.rows_of(now)
    known = np.flatnonzero(twins != NOWHERE)
    is_fair = np.ones(len(now), bool)
    is_fair[known] = [
        names.get(old) == new
        for old, new in zip(before.labels[twins[known]], now.labels[known], strict=True)
    ]
    groups, parts = np.unique(
        now.groups[known][firsts(now.groups[known], before.groups[twins[known]])],
        return_counts=True,
    )
    return np.flatnonzero(is_fair & ~(is_trained & np.isin(now.groups, groups[parts > 1])))


def _same_recipe(candidate: ModelInfo, served: ModelInfo) -> bool:
    """Another seed is another draw, and what the Tuner sets in a network is no one's choice."""
    chosen = [{**model.recipe, "train.seed": None} for model in (candidate, served)]
    networks = [
        (model.shape, model.pixel_range, model.settings["model"]["name"])
        for model in (candidate, served)
    ]
    return chosen[0] == chosen[1] and networks[0] == networks[1]


def _incomparable(version: Version, cause: str) -> Check:
    finding = f"Nothing can be compared with version {version.number}: {cause}."
    return Check(name=f"As good as version {version.number}", passed=False, finding=finding)
