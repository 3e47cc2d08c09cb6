import os
import shlex
import time
from pathlib import Path
from typing import Annotated

import typer

from pixelgate.components.common.errors import InputError
from pixelgate.components.evaluator.review.outcome import DISPUTED_FILE
from pixelgate.components.learning.distribute.cluster import is_chief
from pixelgate.pipeline.cli.app import ConfigArgument, JsonOption, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.cli.terminal import Terminal, duration, short
from pixelgate.pipeline.config.schema import DEFAULT_NAME, DEFAULT_WORKDIR, Config
from pixelgate.pipeline.runner import local
from pixelgate.pipeline.runner.outside import alerting_failure
from pixelgate.pipeline.runner.result import RunResult

REJECTED = 3


@app.command(rich_help_panel="Train")
def run(
    config: ConfigArgument = None,
    data: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="The labelled images. Try `digits`.")
    ] = None,
    workdir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help=f"Where everything is written. Default: {DEFAULT_WORKDIR}"
        ),
    ] = None,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Train a model, test it, and publish it if it holds up against the served one."""
    started = time.monotonic()
    with Session(as_json, verbose) as session:
        if data == "":  # A shell variable that is not set must not mean the file's data.
            raise InputError("--data is empty.")
        given = {key: value for key, value in [("data", data), ("workdir", workdir)] if value}
        with alerting_failure(None):
            settings = Config.load(config, overrides or []).model_copy(update=given)
        if not is_chief():
            session.load("pixelgate.pipeline.runner.launch")
            local.assist(settings)
            return
        with alerting_failure(settings):
            logs = local.prepare(settings).logs
        session.log_to(logs / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log")
        session.load("pixelgate.pipeline.runner.launch")
        result = local.run(settings)

        session.terminal.clear_activity()
        _summarize(session.terminal, result, settings, time.monotonic() - started)
        if as_json:
            session.print_json(result.model_dump(mode="json"))
        if result.outcome == "rejected":
            raise typer.Exit(REJECTED)


def _summarize(terminal: Terminal, result: RunResult, config: Config, seconds: float) -> None:
    served = f"Version {result.version} of {config.name}" if result.version else "Nothing"
    headline, style, text = {
        "pushed": (
            "Published by override." if result.overridden else "Published.",
            "yellow" if result.overridden else "green",
            f"{served} is served, at {result.accuracy or 0:.2%} accuracy.",
        ),
        "unchanged": ("Unchanged.", "cyan", f"{served} is still served."),
        "rejected": (
            "Rejected.",
            "red",
            f"{served} is {'still ' if result.version else ''}served.",
        ),
    }[result.outcome]
    terminal.print()
    terminal.print((headline, f"bold {style}"), f" {text}", (f"  ({duration(seconds)})", "dim"))

    rows = {"Why": result.reason} if result.outcome == "rejected" or result.overridden else {}
    if result.override_code:
        does = "confirms this data" if result.accuracy is None else "publishes this model"
        rows["Anyway"] = f"--set gate.override={result.override_code} {does}"
    if result.model_dir:
        rows["Model"] = short(result.model_dir)
    rows["Report"] = short(result.report)
    if result.disputed:
        rows["Files"] = short(result.report.with_name(DISPUTED_FILE))
    if result.tensorboard:
        rows["Curves"] = shlex.join(["tensorboard", "--logdir", short(result.tensorboard.parent)])
    if result.model_dir and result.outcome != "rejected":
        flags = [] if config.workdir == DEFAULT_WORKDIR else ["--workdir", str(config.workdir)]
        flags += [] if config.name == DEFAULT_NAME else ["--name", config.name]
        rows["Next"] = shlex.join(["pixelgate", "predict", "IMAGE", *flags])
    for name, value in rows.items():
        terminal.print((f"  {name:<8}", "dim"), (value, "bold" if name == "Next" else ""))
