from datetime import datetime, timezone
from typing import Annotated

import typer

from pixelgate.pipeline.cli.app import ConfigArgument, JsonOption, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.kubeflow import (
    PANEL,
    HostOption,
    ImageOption,
    NamespaceOption,
    TokenOption,
    compiled,
    show_rows,
)
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.kubeflow.settings import Settings


@app.command(rich_help_panel=PANEL)
def schedule(
    image: ImageOption,
    host: HostOption,
    cron: Annotated[
        str, typer.Option(metavar='"0 3 * * *"', help="Five fields, as in crontab, in UTC.")
    ],
    config: ConfigArgument = None,
    namespace: NamespaceOption = None,
    token: TokenOption = None,
    overrides: SetOption = None,
    as_json: JsonOption = False,
    verbose: VerboseOption = False,
) -> None:
    """Retrain on Kubeflow on a schedule. It replaces the model's earlier schedule."""
    with Session(as_json, verbose) as session:
        from pixelgate.pipeline.kubeflow import api

        times = api.Cron.parse(cron)
        settings = Settings.load(config, overrides or [], image)
        client = api.Client(host, namespace, token)
        uploaded = api.Uploaded(client, settings, compiled(session, settings))
        change, schedule_id = uploaded.schedule(times)

        url = client.link("recurringrun", schedule_id)
        firings = times.firings(datetime.now(timezone.utc), 3)
        session.terminal.print((f"{change.capitalize()}.", "bold green"), f" {url}")
        rows = zip(["Next", "Then", "And then"], firings, strict=True)
        show_rows(session, {name: f"{time:%a %Y-%m-%d %H:%M} UTC" for name, time in rows})
        if as_json:
            upcoming = [time.isoformat() for time in firings]
            session.print_json(
                {"schedule_id": schedule_id, "change": change, "next": upcoming, "url": url}
            )
