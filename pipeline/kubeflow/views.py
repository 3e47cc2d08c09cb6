"""A run's results as the artifact types that Kubeflow's UI has views for."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from kfp.dsl import HTML, ClassificationMetrics, Markdown, Metrics

from pixelgate.components.evaluator.evaluation import EVALUATION_FILE, Evaluation
from pixelgate.pipeline.runner.result import RunResult

if TYPE_CHECKING:
    from pixelgate.pipeline.kubeflow.step import Run
    from pixelgate.pipeline.runner.launch import FinishedStep

# The matrix is stored in a database row, and drawn whole.
_MOST_CLASSES = 40


def show_evaluation(
    run: "Run",
    evaluator: "FinishedStep | None",
    metrics: Metrics,
    matrix: ClassificationMetrics,
    report: HTML,
) -> None:
    """If the run ended before the Evaluator, its report is the Reviewer's or an earlier night's."""
    folder = Path(evaluator.outputs["evaluation"].uri) if evaluator else run.result.report.parent
    shutil.copyfile(Evaluation.report(folder), report.path)
    if not (folder / EVALUATION_FILE).exists():  # The Reviewer stopped the run.
        metrics.log_metric("passed_gate", 0)
        return
    evaluation = Evaluation.read(folder)
    figures = {
        "passed_gate": int(evaluation.blessed),
        "accuracy": evaluation.accuracy,
        "calibration_error": evaluation.calibration_error,
        "test_images": evaluation.test_images,
    }
    if evaluator and (served := evaluation.served):  # Kubeflow would fail the task over a null.
        figures |= {"served_version": served.version, "served_accuracy": served.their_accuracy}
    for name, value in figures.items():
        metrics.log_metric(name, value)
    matrix.log_confusion_matrix(*evaluation.most_confused(_MOST_CLASSES))


def show_result(result: RunResult, summary: Markdown) -> None:
    headline = "Published" if result.outcome == "pushed" else result.outcome.capitalize()
    served = f"Version {result.version}" if result.version else "Nothing"
    # Indented, a class's name is never taken for markup.
    reason = textwrap.indent(textwrap.fill(result.reason, 100), "    ")
    Path(summary.path).write_bytes(f"# {headline}\n\n{served} is served.\n\n{reason}\n".encode())
