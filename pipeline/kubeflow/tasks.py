"""What Kubeflow calls. Each function's text is copied into pipeline.yaml, so it stays thin."""

from kfp.dsl import HTML, ClassificationMetrics, Markdown, Metrics, Output


def plain(step: str, run_id: str, data: str, workdir: str, settings: str) -> None:
    from pixelgate.pipeline.kubeflow.step import pod

    with pod(run_id, data, workdir, settings) as run:
        run.launch(step)


def evaluate(
    step: str,
    run_id: str,
    data: str,
    workdir: str,
    settings: str,
    metrics: Output[Metrics],
    confusion_matrix: Output[ClassificationMetrics],
    report: Output[HTML],
) -> None:
    from pixelgate.pipeline.kubeflow.step import pod
    from pixelgate.pipeline.kubeflow.views import show_evaluation

    with pod(run_id, data, workdir, settings) as run:
        show_evaluation(run, run.launch(step), metrics, confusion_matrix, report)


def push(
    step: str, run_id: str, data: str, workdir: str, settings: str, summary: Output[Markdown]
) -> str:
    from pixelgate.pipeline.kubeflow.step import pod
    from pixelgate.pipeline.kubeflow.views import show_result

    with pod(run_id, data, workdir, settings) as run:
        run.launch(step)
        show_result(run.result, summary)
    return run.result.outcome


def verdict(outcome: str) -> None:
    if outcome == "rejected":
        raise SystemExit("Rejected: nothing was published. The Evaluator's report says why.")
