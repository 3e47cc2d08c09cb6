"""From an exported model to a verdict: score it, compare it, run the checks."""

from pathlib import Path

import numpy as np

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.common.digests import digest
from pixelgate.components.common.errors import InputError
from pixelgate.components.common.splits import SPLITS, TRAIN
from pixelgate.components.evaluator import metrics
from pixelgate.components.evaluator.evaluation import Check, DataReport, Evaluation, Verdict
from pixelgate.components.evaluator.gate import Gate
from pixelgate.components.evaluator.mistakes import galleries
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.production import Candidate, Production, survey
from pixelgate.components.evaluator.scoring import Scorer
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.blessing import Blessing

_MOST_SKIPPED_LISTED = 20


def evaluate(
    name: str, model_dir: Path, scorer: Scorer, serving_dir: Path, options: GateOptions
) -> tuple[Evaluation, Blessing]:
    info = ModelInfo.read(model_dir)
    answers, warmup_answers = scorer.score(model_dir, "Scoring")
    if not len(answers.rows):
        raise InputError("Every test image is a copy of a training image, so none can be scored.")
    if not np.isfinite(answers.probabilities).all():
        raise InputError("The model's answers are not finite. Try a lower train.learning_rate.")
    position = {label: index for index, label in enumerate(info.classes)}
    if unknown := set(scorer.labels) - position.keys():
        raise InputError(f"The test split has the class {min(unknown)!r}, which the model lacks.")
    all_labels = np.array([position[label] for label in scorer.labels])
    labels = all_labels[answers.rows]
    scores = metrics.measure(answers, labels, scorer.data.counts[TRAIN])

    candidate = Candidate(info, answers, scores, all_labels)
    production = survey(serving_dir, candidate, scorer, options)
    if not production.is_candidate:
        scorer.forget_other_models()
    gate = Gate(options, scores, production.served, production.earlier)
    checks = [*gate.checks(), *production.checks]
    # Tied to the served version too, so that a code left in a file cannot undo a rollback.
    code = digest(info.model_id, production.version)[:8]
    verdict, reason = _decide(checks, production, overridden=options.override == code)
    cautions = [*gate.cautions(), *production.cautions]
    if verdict == "rejected" and options.override:
        cautions.append("gate.override is the code of another model or served version.")

    configuration = info.settings | {"gate": options.model_dump(mode="json", exclude_defaults=True)}
    evaluation = Evaluation(
        **dict(scores),
        **galleries(answers, labels, scorer.names, gate.served),
        name=name,
        verdict=verdict,
        reason=reason,
        checks=checks,
        cautions=cautions,
        override_code=code if verdict == "rejected" else None,
        served=gate.served and gate.compare(gate.served),
        best=gate.best and gate.compare(gate.best),
        classes=info.classes,
        confusions=metrics.confusions(labels, answers.predictions),
        reliability=metrics.reliability(answers.confidence, answers.predictions == labels),
        history=info.history,
        data=_data_report(scorer.data, len(all_labels) - len(labels)),
        configuration=configuration,
    )

    card = ModelCard.of(info)
    card.configuration, card.scores, card.verdict = configuration, scores, reason
    anchor = info.model_id
    if verdict == "overridden":
        card.overridden = _objections(checks)
    elif production.anchor and not gate.clearly_beats(production.anchor[1]):
        anchor = production.anchor[0]
    return evaluation, Blessing(
        card=card,
        served_version=production.version,
        anchor=anchor,
        warmup_answers=warmup_answers.tolist(),
    )


def _decide(checks: list[Check], production: Production, overridden: bool) -> tuple[Verdict, str]:
    objections = " ".join(_objections(checks))
    if production.is_candidate:
        return "unchanged", f"This model is served already, as version {production.version}."
    if not objections:
        # The first check is against guessing, and the second against the served version.
        return "passed", checks[1 if production.served else 0].finding
    if overridden:
        return "overridden", f"gate.override set aside these objections: {objections}"
    return "rejected", objections


def _objections(checks: list[Check]) -> list[str]:
    return [check.finding for check in checks if not check.passed]


def _data_report(data: DataSummary, trained_on_copies: int) -> DataReport:
    skipped = data.skipped[:_MOST_SKIPPED_LISTED]
    return DataReport(
        fingerprint=data.fingerprint,
        images={split: data.size(split) for split in SPLITS},
        trained_on_copies=trained_on_copies,
        skipped_images=len(data.skipped),
        findings=[*data.findings, *(f"Skipped {image.name}: {image.reason}" for image in skipped)],
        changes=data.changes,
    )
