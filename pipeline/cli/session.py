"""What surrounds every command: the terminal, the log file, and errors without tracebacks."""

import gc
import importlib
import json
import logging
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from types import TracebackType

import typer

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import log
from pixelgate.pipeline.cli.terminal import Terminal

_STDOUT, _STDERR = 1, 2


class Session:
    """Keeps the real stdout and stderr for us; whatever else writes to them goes to the log."""

    def __init__(self, as_json: bool = False, verbose: bool = False) -> None:
        self._as_json, self._verbose = as_json, verbose
        self.stdout = os.fdopen(os.dup(_STDOUT), "w", buffering=1, errors="backslashreplace")
        stderr = os.fdopen(os.dup(_STDERR), "w", buffering=1, errors="backslashreplace")
        self.terminal = Terminal(stderr, animate=not verbose)
        self._log_file: Path | None = None

    def __enter__(self) -> "Session":
        log.setLevel(logging.DEBUG)
        log.addHandler(self.terminal)
        log.propagate = False
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with tempfile.TemporaryFile() as nowhere:
            self._divert(_STDERR if self._verbose else nowhere.fileno())
        return self

    def log_to(self, path: Path) -> None:
        self._log_file = path
        file = path.open("a", encoding="utf-8", errors="backslashreplace")
        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        handler.addFilter(lambda record: not hasattr(record, "progress"))
        log.addHandler(handler)
        if not self._verbose:
            self._divert(file.fileno())

    def load(self, module: str) -> None:
        """Imports something that needs TensorFlow, with a sign of life meanwhile."""
        self.terminal.show_activity("Loading TensorFlow")
        # Millions of objects that are never freed: collecting among them is all cost.
        gc.disable()
        importlib.import_module(module)
        gc.freeze()
        gc.enable()

    def print_json(self, value: object) -> None:
        print(json.dumps(value), file=self.stdout)

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.terminal.clear_activity()
        if error is None or isinstance(error, typer.Exit | BrokenPipeError):
            return
        if isinstance(error, PixelgateError):
            message = str(error)
        elif isinstance(error, KeyboardInterrupt):
            message = "Stopped. The same command carries on from here."
        else:
            details = "".join(traceback.format_exception(error))
            log.debug("%s", details)
            if self._verbose:
                print(details, file=sys.stderr)
            more = (
                f"The details are in {self._log_file}."
                if self._log_file
                else "--verbose shows more."
            )
            message = f"{type(error).__name__}: {str(error).strip()[:500]}\n{more}"
        self.terminal.show_error(message)
        if self._as_json:
            self.print_json({"error": message})
        raise typer.Exit(error.exit_code if isinstance(error, PixelgateError) else 1)

    @staticmethod
    def _divert(descriptor: int) -> None:
        # By descriptor, since most of the noise comes from C++.
        os.dup2(descriptor, _STDOUT)
        os.dup2(descriptor, _STDERR)
