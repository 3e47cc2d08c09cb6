"""The shared volume, as a pod finds it."""

import os
from pathlib import Path

from pixelgate.components.common.errors import InputError
from pixelgate.pipeline.kubeflow.settings import MOUNT


def check_workdir(workdir: Path) -> None:
    if not MOUNT.is_mount():  # Outside a cluster, as on Kubeflow's local runner.
        return
    if not workdir.is_relative_to(MOUNT):
        raise InputError(f"The workdir {workdir} would vanish with this pod. Put it in {MOUNT}.")
    nearest = next(path for path in [workdir, *workdir.parents] if os.path.exists(path))  # noqa: PTH110
    if not os.access(nearest, os.W_OK | os.X_OK):
        user = os.geteuid()
        raise InputError(
            f"User {user} cannot write to {nearest}, which is user {nearest.stat().st_uid}'s. "
            "Kubernetes does not open most shared volumes to a pod's user. "
            f"Once, as root, run: chown {user}:{os.getegid()} {nearest}"
        )


def keep_downloads() -> None:
    """Or each pod would fetch the weights, and any built-in data set, all over again."""
    if not MOUNT.is_mount() or not os.access(MOUNT, os.W_OK):
        return
    os.environ.setdefault("PIXELGATE_DATA_DIR", str(MOUNT / ".cache/data"))
    if not os.path.exists(os.path.expanduser("~/.cache/huggingface")):  # noqa: PTH110, PTH111
        os.environ.setdefault("HF_HOME", str(MOUNT / ".cache/huggingface"))
