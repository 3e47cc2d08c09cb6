"""What `compile`, `submit` and `schedule` have in common."""

from typing import Annotated

import typer

from pixelgate.pipeline.cli.session import Session
from pixelgate.pipeline.kubeflow.settings import Settings

PANEL = "Kubeflow"

ImageOption = Annotated[
    str, typer.Option("--image", metavar="IMAGE", help="The image that the steps run in.")
]
HostOption = Annotated[str, typer.Option(metavar="URL", help="The Kubeflow Pipelines API.")]
NamespaceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Your profile, on a multi-user Kubeflow.")
]
TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token",
        metavar="TOKEN",
        envvar="PIXELGATE_TOKEN",
        help="A bearer token. The variable keeps it out of the process list.",
    ),
]


def compiled(session: Session, settings: Settings) -> str:
    session.load("tfx.orchestration.pipeline")
    from pixelgate.pipeline.kubeflow.compiler import compile_pipeline

    pipeline = compile_pipeline(settings)
    session.terminal.clear_activity()
    return pipeline


def show_rows(session: Session, rows: dict[str, object]) -> None:
    for name, value in rows.items():
        session.terminal.print((f"  {name:<9}", "dim"), str(value))
