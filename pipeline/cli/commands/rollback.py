from typing import Annotated

import typer

from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import Version
from pixelgate.pipeline.cli.app import JsonOption, NameOption, WorkdirOption, app
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.config.schema import DEFAULT_WORKDIR
from pixelgate.pipeline.workdir.destination import copy_to_destination, uncopied_version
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
        published = Workdir.published(workdir, name)
        restored, served = _unfinished(published, version) or _roll_back(published, version)
        copy_to_destination(published)
        session.terminal.print(
            ("Rolled back.", "bold green"),
            f" The model of version {restored} is served again, as version {served.number}.",
        )
        if as_json:
            session.print_json(
                {
                    "version": served.number,
                    "model_dir": str(served.path),
                    "restores": restored,
                }
            )


def _roll_back(workdir: Workdir, number: int | None) -> tuple[int, Version]:
    restored, served = roll_back(workdir.serving, number)
    return restored.number, served


def _unfinished(workdir: Workdir, number: int | None) -> tuple[int, Version] | None:
    """A rollback whose copy failed. The same command finishes it, and goes no further back."""
    waiting = uncopied_version(workdir)
    restores = waiting.release.restores if waiting and waiting.release else None
    return (restores, waiting) if waiting and restores and number in (None, restores) else None
