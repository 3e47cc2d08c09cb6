"""How runs tell retention what they use."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pixelgate.pipeline.workdir.layout import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.runner.launch import FinishedStep

_LIFETIME_SECONDS = 3 * 24 * 3600


def mark_used(step: "FinishedStep") -> list[Path]:
    """Dates the step's outputs to now, also if they came from the cache, and returns them."""
    paths = [Path(artifact.uri) for artifact in step.outputs.values()]
    if model_run := step.outputs.get("model_run"):
        keys = ("checkpoint_dir", "tensorboard_dir")
        paths += map(Path, filter(None, map(model_run.get_string_custom_property, keys)))
    for path in paths:
        with suppress(FileNotFoundError):
            os.utime(path)
    return paths


def claim(workdir: Workdir, run_id: str, step: "FinishedStep") -> None:
    """Protects a step's outputs until the run finishes, from runs that finish meanwhile.

    It is for runners that let go of the workdir's lock between steps.
    """
    workdir.claims.mkdir(exist_ok=True)
    with (workdir.claims / f"{run_id}.claim").open("a", encoding="utf-8") as file:
        file.writelines(f"{os.path.relpath(path, workdir.root)}\n" for path in mark_used(step))


def release(workdir: Workdir, run_id: str) -> None:
    (workdir.claims / f"{run_id}.claim").unlink(missing_ok=True)


def unfinished_runs(workdir: Workdir) -> set[str]:
    return {file.stem for file in workdir.claims.glob("*.claim")}


def live_claims(workdir: Workdir) -> dict[Path, float]:
    """Each claimed path, and when its run last ended a step. Abandoned claims are dropped."""
    claimed: dict[Path, float] = {}
    for file in workdir.claims.glob("*.claim"):
        renewed = file.stat().st_mtime
        if renewed < time.time() - _LIFETIME_SECONDS:
            file.unlink()
            continue
        for line in file.read_text(encoding="utf-8").splitlines():
            path = workdir.root / line
            claimed[path] = min(renewed, claimed.get(path, renewed))
    return claimed
