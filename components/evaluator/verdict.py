"""From an exported model to a verdict: score it, compare it, run the checks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.digests import digest
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.evaluator import metrics
from pixelgate.components.evaluator.candidate import examine_candidate
from pixelgate.components.evaluator.coverage import measure_coverage
from pixelgate.components.evaluator.evaluation import Check, DataReport, Evaluation, Verdict
from pixelgate.components.evaluator.floors import beats_guessing, first_model_cautions, floor_checks
from pixelgate.components.evaluator.mistakes import galleries
from pixelgate.components.evaluator.objections import Review
from pixelgate.components.evaluator.production import Production, compare_with_production
from pixelgate.components.evaluator.renames import current_names
from pixelgate.components.evaluator.rollbacks import rollback_objection
from pixelgate.components.evaluator.scoring import Evidence
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.learning.audit import audit
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.components.registry.blessing import Blessing
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import served_version


class Judgement(NamedTuple):
    evaluation: Evaluation
    blessing: Blessing
    answers: metrics.Answers
    """To today's images, for the model's ledger."""


@dataclass
class _Checks:
    of_data: list[Check]
    of_model: list[Check]
    explained_by_data: list[Check] = field(default_factory=list)
    """With the served recipe, what a person who confirms the data has accepted along with it."""

    @property
    def every(self) -> list[Check]:
        return [*self.of_data, *self.of_model, *self.explained_by_data]


def judge(artifact_dir: Path, review: Review, setting: Setting) -> Judgement:
    data, options = DataSummary.read(setting.examples_dir), setting.options
    info, served = (
        ModelInfo.read(saved_model_dir(artifact_dir)),
        served_version(setting.serving_dir),
    )
    ledger = Ledger.of_version(setting.ledger_dir, served)
    is_served = served is not None and served.holds(info.model_id)
    evidence = _gather_evidence(ledger, setting)
    candidate = examine_candidate(artifact_dir, evidence, ledger if is_served else None)

    todays = candidate.answers.only(np.arange(len(evidence.today)))
    scored = todays
    if data.test_is_given:
        scored = todays.only(np.flatnonzero(evidence.today.splits == TEST))
    labels = candidate.labels[scored.rows]
    scores = metrics.measure(scored, labels, data.counts[TRAIN])

    headline = beats_guessing(labels, scored.predictions)
    checks = _Checks(
        of_data=[objection.check for objection in review.objections],
        of_model=[headline, *candidate.checks, *floor_checks(scores, options)],
    )
    production = Production(cautions=[] if served else list(first_model_cautions(scores)))
    if served and not is_served:
        production = compare_with_production(served, candidate, evidence, setting)
        checks.of_model += production.checks
        comparisons = checks.explained_by_data if production.has_same_recipe else checks.of_model
        if production.gate:
            headline = production.gate.against_served()
            comparisons.extend(production.gate.checks())
            production.cautions.extend(production.gate.cautions())
        if objection := rollback_objection(info, evidence.today, setting):
            checks.explained_by_data.append(objection)
    gate, version = production.gate, served.number if served else None

    # Tied to the served version too, so that a code left in a file cannot undo a rollback.
    code = digest(info.model_id, version)[:8]
    if review.objections:
        code = review.override_code + code
    if is_served:
        verdict: Verdict = "unchanged"
        reason = f"This model is served already, as version {version}."
    else:
        verdict, reason = _decide(checks, headline, review, overridden=options.override == code)
    if verdict == "rejected" and options.override and not review.confirmed:
        production.cautions.append("gate.override is the code of another model or served version.")

    suspects = audit(
        setting.examples_dir, setting.store_dir, info.classes, todays.rows, todays.probabilities
    )
    configuration = info.settings | {"gate": options.model_dump(mode="json", exclude_defaults=True)}
    evaluation = Evaluation(
        **dict(scores),
        **galleries(scored, labels, evidence.today, gate.served if gate else None, suspects),
        name=setting.name,
        verdict=verdict,
        reason=reason,
        checks=checks.every,
        cautions=production.cautions,
        override_code=code if verdict == "rejected" else None,
        served=gate.compare(gate.served) if gate else None,
        best=gate.compare(gate.best) if gate and gate.best else None,
        classes=info.classes,
        confusions=metrics.confusions(labels, scored.predictions),
        reliability=metrics.reliability(scored.confidence, scored.predictions == labels),
        coverage=measure_coverage(scored.confidence, scored.predictions == labels),
        choice=info.choice,
        history=info.history,
        data=DataReport.of(data, candidate.left_out),
        configuration=configuration,
    )

    card = ModelCard.of(info)
    card.configuration, card.scores, card.verdict = configuration, scores, reason
    anchor = info.model_id
    if verdict == "overridden":
        # A finding about the data names files, and the card is published.
        card.overridden = [f"{objection.name}." for objection in review.objections]
        card.overridden += _objections([*checks.of_model, *checks.explained_by_data])
        card.verdict = _set_aside(card.overridden)
    elif gate and production.anchor and not gate.clearly_beats(production.anchor[1]):
        anchor = production.anchor[0]
    blessing = Blessing(
        card=card, served_version=version, anchor=anchor, warmup_answers=candidate.warmup_answers
    )
    return Judgement(evaluation, blessing, todays)


def _gather_evidence(served: Ledger | None, setting: Setting) -> Evidence:
    names = {}
    if served:
        today, renamed = ImageTable.read(setting.examples_dir), setting.options.renamed_classes
        names = current_names(sorted(set(served.table.labels)), served.table, today, renamed)
        present = set(today.labels)
        names = {old: new for old, new in names.items() if new in present}
    return Evidence(setting.examples_dir, served, names)


def _decide(
    checks: _Checks, headline: Check, review: Review, overridden: bool
) -> tuple[Verdict, str]:
    objections = _objections(checks.every)
    if not objections:
        return "passed", headline.finding
    if overridden or (review.confirmed and not _objections(checks.of_model)):
        return "overridden", _set_aside(objections)
    if review.stops_the_run:
        return "rejected", review.reason
    return "rejected", " ".join(_objections(checks.of_model) if review.confirmed else objections)


def _objections(checks: list[Check]) -> list[str]:
    return [check.finding for check in checks if not check.passed]


def _set_aside(objections: list[str]) -> str:
    return f"gate.override set aside these objections: {' '.join(objections)}"
