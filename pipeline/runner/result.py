"""What a run came to."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from pixelgate.components.evaluator import STEP as EVALUATOR
from pixelgate.components.evaluator.advice import Advice, advise
from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.evaluator.objections import DisputedImage, Review
from pixelgate.components.evaluator.review import STEP as REVIEWER
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.components.pusher import STEP as PUSHER
from pixelgate.components.registry.versions import served_version
from pixelgate.components.trainer import STEP as TRAINER
from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep


class RunResult(BaseModel):
    outcome: Literal["pushed", "rejected", "unchanged"]
    reason: str
    doubts: list[str] = []
    """The falls, of accuracy or of a class's recall, that passed because they may be chance."""
    cautions: list[str] = []
    """What the owner should act on, whatever the outcome."""
    changes: list[str] = []
    """In the settings and the data, since the version that was served."""
    advice: list[Advice] = []
    """After a rejection, the safe things to do."""
    overridden: bool
    """Whether `gate.override` published the model."""
    override_code: str | None
    """The `gate.override` that would publish a rejected model."""
    version: int | None
    """What is served now."""
    model_dir: Path | None
    accuracy: float | None = None
    """Of this run's model, on images that it never trained on. None if no model was trained."""
    balanced_accuracy: float | None = None
    test_images: int = 0
    calibration_error: float | None = None
    newly_wrong_share: float | None = None
    """Of the images compared, those that the version served before gets right, and this not."""
    recall_change: dict[str, float] = {}
    """By class, against the version served before."""
    disputed: list[DisputedImage] = []
    """The images that stopped the run before training."""
    classes: list[str]
    skipped_images: int
    parameters: int = 0
    resumed_from_step: int = 0
    """0 unless this run carried on from a checkpoint."""
    report: Path
    tensorboard: Path | None = None
    seconds: dict[str, float]


def final_evaluation(steps: Mapping[str, "FinishedStep"]) -> Evaluation:
    """The Pusher has the last word, since the served version can change during a run."""
    evaluation = Evaluation.read(Path(steps[EVALUATOR.name].outputs["evaluation"].uri))
    said = steps[PUSHER.name].outputs["pushed_model"].get_string_custom_property
    if reason := said("reason"):
        update = {"verdict": said("outcome"), "reason": reason, "override_code": None}
        return evaluation.model_copy(update=update)
    return evaluation


def collect_result(steps: Mapping[str, "FinishedStep"], workdir: Workdir) -> RunResult:
    outputs = {key: artifact for step in steps.values() for key, artifact in step.outputs.items()}
    model = ModelInfo.read(saved_model_dir(outputs["model"].uri))
    evaluation_dir = Path(outputs["evaluation"].uri)
    evaluation = final_evaluation(steps)
    served = served_version(workdir.serving)
    resumed_from_step = outputs["model_run"].get_int_custom_property("resumed_from_step")
    return RunResult(
        outcome=outputs["pushed_model"].get_string_custom_property("outcome"),
        reason=evaluation.reason,
        doubts=evaluation.doubts,
        cautions=evaluation.cautions,
        changes=evaluation.changes.sentences if evaluation.changes else [],
        advice=advise(evaluation),
        overridden=evaluation.verdict == "overridden",
        override_code=evaluation.override_code,
        version=served.number if served else None,
        model_dir=served.path if served else None,
        accuracy=evaluation.accuracy,
        balanced_accuracy=evaluation.balanced_accuracy,
        newly_wrong_share=evaluation.served.newly_wrong_share if evaluation.served else None,
        recall_change=evaluation.served.recall_change if evaluation.served else {},
        test_images=evaluation.test_images,
        calibration_error=evaluation.calibration_error,
        classes=model.classes,
        skipped_images=evaluation.data.skipped_images,
        parameters=model.parameters,
        resumed_from_step=0 if steps[TRAINER.name].cached else resumed_from_step,
        report=Evaluation.report(evaluation_dir),
        tensorboard=outputs["model_run"].get_string_custom_property("tensorboard_dir") or None,
        seconds=_seconds(steps),
    )


def review_dir(steps: Mapping[str, "FinishedStep"]) -> Path:
    return Path(steps[REVIEWER.name].outputs["review"].uri)


def stopped_result(steps: Mapping[str, "FinishedStep"], workdir: Workdir) -> RunResult:
    """Of a run that the Reviewer ended."""
    review, served = Review.read(review_dir(steps)), served_version(workdir.serving)
    return RunResult(
        outcome="rejected",
        reason=review.reason,
        changes=review.changes.sentences if review.changes else [],
        advice=[Advice(text="Mend the data, and run again.")],
        overridden=False,
        override_code=review.override_code,
        version=served.number if served else None,
        model_dir=served.path if served else None,
        disputed=[image for objection in review.objections for image in objection.images],
        classes=review.classes,
        skipped_images=review.data.skipped_images,
        report=Evaluation.report(review_dir(steps)),
        seconds=_seconds(steps),
    )


def _seconds(steps: Mapping[str, "FinishedStep"]) -> dict[str, float]:
    return {name: round(step.seconds, 2) for name, step in steps.items()}
