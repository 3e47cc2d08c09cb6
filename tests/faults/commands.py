"""Runs the command line under a fault, in a fork of a process that has imported TensorFlow.

That parent never runs an op, so each command starts as a fresh process would, less the imports.
"""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from pixelgate.pipeline.cli import main

_STEPS = ("example_gen", "evaluator.review", "transform", "tuner", "trainer", "evaluator", "pusher")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pixelgate.pipeline.runner.launch",
        *(f"pixelgate.components.{step}.component" for step in _STEPS),
    ]
)
_HANG_SECONDS = 900


class Ended(NamedTuple):
    status: int
    output: str
    errors: str

    @property
    def json(self):
        return json.loads(self.output)

    @property
    def was_killed(self):
        return self.status == -signal.SIGKILL


def pixelgate(*arguments, fault=nullcontext):
    """`fault` is called in the fork, for a context manager to put around the command."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in ("output", "errors")]
        fork = _FORKS.Process(
            target=_command, args=([*map(str, arguments), "--json"], fault, files)
        )
        fork.start()
        fork.join(_HANG_SECONDS)
        status = fork.exitcode
        fork.kill()
        assert status is not None, f"`pixelgate {arguments[0]}` hangs"
        return Ended(status, *(file.read_text() for file in files))


def _command(arguments, fault, files):
    for descriptor, file in enumerate(files, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:] = arguments
    with fault():
        main()
