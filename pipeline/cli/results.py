"""How the terminal tells what a run came to."""

import shlex
from collections.abc import Iterator

from pixelgate.components.evaluator.lists import DISPUTED_FILE
from pixelgate.pipeline.cli.terminal import Terminal, duration, short
from pixelgate.pipeline.config.schema import DEFAULT_NAME, DEFAULT_WORKDIR, Config
from pixelgate.pipeline.runner.result import RunResult

_STYLES = {"Next": "bold", "Doubt": "yellow", "Anyway": "dim"}

Rows = Iterator[tuple[str, str]]


def show_result(terminal: Terminal, result: RunResult, config: Config, seconds: float) -> None:
    headline, colour, text = _headline(result, config.name)
    terminal.print()
    terminal.print((headline, f"bold {colour}"), f" {text}", (f"  ({duration(seconds)})", "dim"))
    rows = _rejection(result) if result.outcome == "rejected" else _acceptance(result, config)
    previous = None
    for name, value in rows:
        heading = "" if name == previous else name
        terminal.print((f"  {heading:<9}", "dim"), (value, _STYLES.get(name, "")))
        previous = name


def _headline(result: RunResult, name: str) -> tuple[str, str, str]:
    served = f"Version {result.version} of {name}"
    if result.outcome == "unchanged":
        return "Unchanged.", "cyan", f"{served} is still served."
    if result.outcome == "rejected":
        standing = f"{served} is still served." if result.version else "Nothing is served."
        return "Rejected.", "red", standing
    text = f"{served} is served, at {result.accuracy or 0:.2%} accuracy."
    if result.overridden:
        return "Published by override.", "yellow", text
    return "Published.", "green", text


def _rejection(result: RunResult) -> Rows:
    """The cause, then the safe thing to do, and last the way round the gate."""
    yield "Why", result.reason
    yield from (("Doubt", doubt) for doubt in result.doubts)
    yield from (("Changed", change) for change in result.changes)
    yield "Report", short(result.report)
    if result.disputed:
        yield "Files", short(result.report.with_name(DISPUTED_FILE))
    yield from (("Next", str(advice)) for advice in result.advice)
    if result.override_code:
        does = "publishes this model"
        if result.accuracy is None:
            does = "confirms this data, even if the model gets worse"
        yield "Anyway", f"--set gate.override={result.override_code} {does}"


def _acceptance(result: RunResult, config: Config) -> Rows:
    if result.overridden:
        yield "Why", result.reason
    yield from (("Doubt", doubt) for doubt in result.doubts)
    if result.model_dir:
        yield "Model", short(result.model_dir)
    yield "Report", short(result.report)
    if result.tensorboard:
        yield "Curves", shlex.join(["tensorboard", "--logdir", short(result.tensorboard.parent)])
    flags = [] if config.workdir == DEFAULT_WORKDIR else ["--workdir", str(config.workdir)]
    flags += [] if config.name == DEFAULT_NAME else ["--name", config.name]
    yield "Next", shlex.join(["pixelgate", "predict", "IMAGE", *flags])
