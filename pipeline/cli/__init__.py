"""The command line. Each file in `commands` adds one command."""

import importlib
import pkgutil

from pixelgate.pipeline.cli import commands
from pixelgate.pipeline.cli.app import app


def main() -> None:
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    app(prog_name="pixelgate")
