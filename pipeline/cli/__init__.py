"""The command line. Each file in `commands` adds one command."""

import importlib
import pkgutil

import typer

from pixelgate.pipeline.cli import commands
from pixelgate.pipeline.cli.app import app


def app_with_commands() -> typer.Typer:
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    return app


def main() -> None:
    app_with_commands()(prog_name="pixelgate")
