from typing import Annotated

import typer

from pixelgate.components.registry.rollback import roll_back
from pixelgate.pipeline.cli.app import JsonOption, NameOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.layout import Workdir


@app.command(rich_help_panel="Manage")
def rollback(
    version: Annotated[
        int | None,
        typer.Argument(metavar="[VERSION]", help="Default: the one before the served one."),
    ] = None,
    workdir: WorkdirOption = DEFAULT_WORKDIR,
    name: NameOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve an earlier version again. A running server needs no restart."""
    with Session(as_json) as session:
        restored, served = roll_back(Workdir.published(workdir, name).serving, version)
        session.terminal.print(
            ("Rolled back.", "bold green"),
            f" The model of version {restored.number} is served again, as version {served.number}.",
        )
        if as_json:
            session.print_json(
                {
                    "version": served.number,
                    "model_dir": str(served.path),
                    "restores": restored.number,
                }
            )
