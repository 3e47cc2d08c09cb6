import os
import time
from pathlib import Path
from typing import Annotated

import typer

from pixelgate.components.common.errors import InputError
from pixelgate.components.learning.distribute.cluster import is_chief
from pixelgate.pipeline.cli.app import ConfigArgument, JsonOption, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.results import show_result
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR, Config
from pixelgate.pipeline.runner import local
from pixelgate.pipeline.runner.outside import alerting_failure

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
        show_result(session.terminal, result, settings, time.monotonic() - started)
        if as_json:
            session.print_json(result.model_dump(mode="json"))
        if result.outcome == "rejected":
            raise typer.Exit(REJECTED)
