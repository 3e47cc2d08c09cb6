from typing import Annotated

import typer

from pixelgate.components.common.errors import PixelgateError
from pixelgate.pipeline.cli.app import ConfigArgument, JsonOption, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.commands.run import REJECTED
from pixelgate.pipeline.cli.kubeflow import (
    PANEL,
    HostOption,
    ImageOption,
    NamespaceOption,
    TokenOption,
    compiled,
)
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.kubeflow.settings import Settings


@app.command(rich_help_panel=PANEL)
def submit(
    image: ImageOption,
    host: HostOption,
    config: ConfigArgument = None,
    namespace: NamespaceOption = None,
    token: TokenOption = None,
    wait: Annotated[bool, typer.Option("--wait", help="Exit with the run's status.")] = False,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Start one run on Kubeflow."""
    with Session(as_json, verbose) as session:
        from pixelgate.pipeline.kubeflow import api

        settings = Settings.load(config, overrides or [], image)
        client = api.Client(host, namespace, token)
        run_id = api.Uploaded(client, settings, compiled(session, settings)).submit()
        url, state = client.link("runs", run_id), "submitted"
        session.terminal.print(("Submitted.", "bold green"), f" {url}")
        if wait:
            try:
                state = api.wait(client, run_id)
            except KeyboardInterrupt:
                raise PixelgateError(f"Stopped waiting. The run carries on: {url}") from None
            style = "bold green" if state == "succeeded" else "bold red"
            session.terminal.print((f"{state.capitalize()}.", style), f" {url}")
        if as_json:
            session.print_json({"run_id": run_id, "state": state, "url": url})
        if state not in ("submitted", "succeeded"):
            raise typer.Exit(REJECTED if state == "rejected" else PixelgateError.exit_code)
