"""The application, and the arguments that several commands take."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ConfigArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[CONFIG]", help="A YAML file, or a recipe's name. Default: chosen from the data."
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in train.epochs=3."),
]
WorkdirOption = Annotated[Path, typer.Option(metavar="DIR", help="The workdir of `run`.")]
NameOption = Annotated[
    str | None, typer.Option(help="The model's name, where the workdir holds several.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON to stdout.")]
VerboseOption = Annotated[bool, typer.Option("--verbose", help="Show the frameworks' own logs.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pixelgate {version('pixelgate')}")
        raise typer.Exit


@app.callback()
def _overview(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Trains an image classifier, and publishes it only if it beats or matches the served one."""
