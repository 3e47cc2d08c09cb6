"""Times whole processes."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Measurement(NamedTuple):
    seconds: float
    peak_gb: float
    """Never below this process's own peak, which Linux hands down."""
    stdout: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout.splitlines()[-1])


def measure(
    *arguments: object, python: str = sys.executable, status: int = 0, env: Mapping[str, str] = {}
) -> Measurement:
    """Runs Python with `arguments`, and stops the benchmark unless it ends with `status`."""
    command = [python, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, env={**os.environ, **env})
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        stdout.seek(0), stderr.seek(0)
        if os.waitstatus_to_exitcode(ending) != status:
            sys.exit(f"{command} failed:\n{stderr.read()[-3000:]}")
        return Measurement(seconds, usage.ru_maxrss * 1024 / 1e9, stdout.read())


def run_pixelgate(
    data: Path, workdir: Path, *settings: str, recipe: str = "", release: Path | None = None
) -> Measurement:
    """`release` is a checkout to run in place of this one."""
    options = "--data", data, "--workdir", workdir, "--json", *(f"--set={s}" for s in settings)
    env = {"PYTHONPATH": str(release.resolve() / "src")} if release else {}
    return measure("-m", "pixelgate", "run", *([recipe] if recipe else []), *options, env=env)


def epoch_seconds(run: Measurement) -> list[float]:
    """The time between each validation of a run and the next, from its history table."""
    header, *rows = Path(run.json["tensorboard"], "history.tsv").read_text().splitlines()
    return [float(row.split("\t")[header.split("\t").index("seconds")]) for row in rows]


def spread(values: Sequence[float], form: str = ".1f") -> str:
    """The median and, of several, the range."""
    median = format(statistics.median(values), form)
    return f"{median} ({min(values):{form}} to {max(values):{form}})" if values[1:] else median
