"""What each task of the compiled pipeline costs, beside the same step in a local run.

Kubeflow's SubprocessRunner starts the tasks, so a cluster adds the time to start each pod.
"""

import argparse
import tempfile
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from kfp import components, local
from kfp.local import subprocess_task_handler

from benchmarks.processes import measure, run_pixelgate

STOCK_ENTRYPOINT = "tfx.orchestration.kubeflow.v2.container.kubeflow_v2_run_executor"


def task_seconds(folder: Path, data: str) -> list[float]:
    seconds, run_task = [], subprocess_task_handler.run_local_subprocess

    def timed(full_command: list[str]) -> int:
        started = time.monotonic()
        status = run_task(full_command)
        seconds.append(time.monotonic() - started)
        return status

    pipeline = components.load_component_from_file(str(folder / "pipeline.yaml"))
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(folder / "kfp"))
    with (
        mock.patch.object(subprocess_task_handler, "run_local_subprocess", timed),
        (folder / "log").open("w") as log,
        redirect_stdout(log),
    ):
        pipeline(data=data, workdir=str(folder / "compiled"))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="digits", help="a name or an absolute path")
    parser.add_argument("--steps", type=int, default=200, help="training steps")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*non-Python base image")

    with tempfile.TemporaryDirectory() as folder:
        steps = f"train.max_steps={arguments.steps}"
        measure("-m", "pixelgate", "compile", "--set", steps, "--image=pixelgate", "-o", folder)
        whole = run_pixelgate(arguments.data, Path(folder, "local"), steps)
        first, again = (task_seconds(Path(folder), arguments.data) for _ in range(2))
    in_local_run = whole.json["seconds"] | {"verdict": 0}

    print("| Step | In a local run | As a task | As a task, data unchanged |\n|---|---|---|---|")
    rows = zip(in_local_run, in_local_run.values(), first, again, strict=True)
    for name, *times in [*rows, ("Whole run", whole.seconds, sum(first), sum(again))]:
        print(f"| {name} |", " | ".join(f"{seconds:.1f} s" for seconds in times), "|")
    stock = measure("-c", f"import {STOCK_ENTRYPOINT}").seconds
    print(f"\nStock TFX's container entrypoint takes {stock:.1f} s to import, before any work.")


if __name__ == "__main__":
    main()
