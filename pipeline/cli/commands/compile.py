import shlex
from pathlib import Path
from typing import Annotated

import typer

from pixelgate.pipeline.cli.app import ConfigArgument, SetOption, VerboseOption, app
from pixelgate.pipeline.cli.kubeflow import PANEL, ImageOption, compiled, show_rows
from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.kubeflow.manifests import manifests, write_folder
from pixelgate.pipeline.kubeflow.settings import Settings


@app.command("compile", rich_help_panel=PANEL)
def compile_command(
    image: ImageOption,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")],
    config: ConfigArgument = None,
    overrides: SetOption = None,
    verbose: VerboseOption = False,
) -> None:
    """Write the Kubeflow pipeline, and the Kubernetes manifests that it needs."""
    with Session(verbose=verbose) as session:
        settings = Settings.load(config, overrides or [], image)
        write_folder(output, {"pipeline.yaml": compiled(session, settings), **manifests(settings)})
        session.terminal.print(("Compiled.", "bold green"), f" {output / 'pipeline.yaml'}")
        rows: dict[str, object] = {
            "Data": settings.config.data,
            "Workdir": settings.config.workdir,
            "Secret": f"{settings.config.kubeflow.mysql.secret}, with the keys user and password",
            "Next": shlex.join(["kubectl", "apply", "-n", "NAMESPACE", "-k", str(output)]),
        }
        show_rows(session, rows)
