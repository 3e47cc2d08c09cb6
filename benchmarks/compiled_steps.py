"""What each task of the compiled pipeline costs, on a first night and on an unchanged one.

Kubeflow's SubprocessRunner starts the tasks, so a cluster adds the time to start each pod.
"""

import argparse
import os
import re
import tempfile
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from kfp import components, local
from kfp.local import subprocess_task_handler

from benchmarks.processes import measure

STOCK_ENTRYPOINT = "tfx.orchestration.kubeflow.v2.container.kubeflow_v2_run_executor"
STEP = re.compile(r'"step": "(\w+)"')


def task_seconds(folder: Path, data: str) -> dict[str, float]:
    seconds, run_task = {}, subprocess_task_handler.run_local_subprocess

    def timed(full_command: list[str]) -> int:
        started = time.monotonic()
        status = run_task(full_command)
        step = STEP.search(" ".join(full_command))
        seconds[step[1] if step else "verdict"] = time.monotonic() - started
        return status

    pipeline = components.load_component_from_file(str(folder / "pipeline.yaml"))
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(folder / "kfp"))
    with (
        mock.patch.object(subprocess_task_handler, "run_local_subprocess", timed),
        (folder / "log").open("w") as log,
        redirect_stdout(log),
    ):
        pipeline(data=data, workdir=str(folder / "work"))
    return seconds | {"Whole run": sum(seconds.values())}


def two_nights(data: str, steps: int) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        setting = f"--set=train.max_steps={steps}"
        measure("-m", "pixelgate", "compile", setting, "--image=pixelgate", "-o", folder)
        return [task_seconds(Path(folder), data) for _ in range(2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="digits", help="a name or an absolute path")
    parser.add_argument("--steps", type=int, default=200, help="training steps")
    parser.add_argument("--earlier", type=Path, help="a checkout of release 0.2.1")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*non-Python base image")

    titles, nights = ["First night", "Unchanged"], two_nights(arguments.data, arguments.steps)
    if arguments.earlier:
        with mock.patch.dict(os.environ, PYTHONPATH=str(arguments.earlier.resolve() / "src")):
            nights += two_nights(arguments.data, arguments.steps)
        titles += [f"{title}, 0.2.1" for title in titles]

    print("| Task |", " | ".join(titles), "|\n|---" + "|---" * len(titles) + "|")
    for name in nights[0]:
        cells = (f"{night[name]:.1f} s" if name in night else "" for night in nights)
        print(f"| {name} |", " | ".join(cells), "|")
    stock = measure("-c", f"import {STOCK_ENTRYPOINT}").seconds
    print(f"\nStock TFX's container entrypoint takes {stock:.1f} s to import, before any work.")


if __name__ == "__main__":
    main()
