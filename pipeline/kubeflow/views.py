"""A run's results as the artifact types that Kubeflow's UI has views for."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from kfp.dsl import HTML, ClassificationMetrics, Markdown, Metrics

from pixelgate.components.evaluator.evaluation import Evaluation
from pixelgate.pipeline.result import RunResult

if TYPE_CHECKING:
    from pixelgate.pipeline.launch import FinishedStep


def show_evaluation(
    step: "FinishedStep", metrics: Metrics, matrix: ClassificationMetrics, report: HTML
) -> None:
    folder = Path(step.outputs["evaluation"].uri)
    evaluation = Evaluation.read(folder)
    figures = {
        "passed_gate": int(evaluation.blessed),
        "accuracy": evaluation.accuracy,
        "served_accuracy": evaluation.served_accuracy,
        "served_version": evaluation.served_version,
        "test_images": evaluation.test_images,
    }
    for name, value in figures.items():
        if value is not None:  # Kubeflow fails a task over a null.
            metrics.log_metric(name, value)
    shutil.copyfile(Evaluation.report(folder), report.path)


def show_result(result: RunResult, summary: Markdown) -> None:
    headline = "Published" if result.outcome == "pushed" else result.outcome.capitalize()
    served = f"Version {result.version}" if result.version else "Nothing"
    # Indented, a class's name is never taken for markup.
    reason = textwrap.indent(textwrap.fill(result.reason, 100), "    ")
    Path(summary.path).write_bytes(f"# {headline}\n\n{served} is served.\n\n{reason}\n".encode())
