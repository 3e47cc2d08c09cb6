"""What a run came to."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.components.serving.model_info import ModelInfo, saved_model_dir
from pixelgate.components.serving.versions import served_version
from pixelgate.pipeline.workdir import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.launch import FinishedStep


class RunResult(BaseModel):
    outcome: Literal["pushed", "rejected", "unchanged"]
    reason: str
    version: int | None
    """What is served now."""
    model_dir: Path | None
    accuracy: float
    """Of this run's model, on the test images that it never trained on."""
    test_images: int
    classes: list[str]
    skipped_images: int
    parameters: int
    resumed_from_step: int
    """0 unless this run carried on from a checkpoint."""
    report: Path
    tensorboard: Path
    seconds: dict[str, float]


def collect_result(steps: Mapping[str, "FinishedStep"], workdir: Workdir) -> RunResult:
    from pixelgate.components.common.examples import DataSummary

    outputs = {key: artifact for step in steps.values() for key, artifact in step.outputs.items()}
    model = ModelInfo.read(saved_model_dir(outputs["model"].uri))
    evaluation_dir = Path(outputs["evaluation"].uri)
    evaluation = Evaluation.read(evaluation_dir)
    served = served_version(workdir.serving)
    resumed_from_step = outputs["model_run"].get_int_custom_property("resumed_from_step")
    return RunResult(
        outcome=outputs["pushed_model"].get_string_custom_property("outcome"),
        reason=evaluation.reason,
        version=served.number if served else None,
        model_dir=served.path if served else None,
        accuracy=evaluation.accuracy,
        test_images=evaluation.test_images,
        classes=model.classes,
        skipped_images=len(DataSummary.read(outputs["examples"].uri).skipped),
        parameters=model.parameters,
        resumed_from_step=0 if steps["Trainer"].cached else resumed_from_step,
        report=Evaluation.report(evaluation_dir),
        tensorboard=outputs["model_run"].get_string_custom_property("tensorboard_dir"),
        seconds={name: round(step.seconds, 2) for name, step in steps.items()},
    )
