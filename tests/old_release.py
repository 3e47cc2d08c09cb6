"""Workdirs that release 0.2.1 wrote, made by running its own code from the git history."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import QUICK, write_folders

COMMIT = "1008a7a"
ROLLED_BACK = ("model.name=mlp",)
INTERRUPTED = ("train.seed=1", "model.dropout=0.3", "train.checkpoint_steps=15")
INTERRUPTED_AT = 15

_HISTORY = f"""
import shutil, signal
from pathlib import Path
import pixelgate
from pixelgate.components.pusher.rollback import roll_back
from pixelgate.components.trainer.checkpoints import CheckpointFolder

def run(workdir, *options):
    options = ["data=data", f"workdir={{workdir}}", *{QUICK}, *options]
    return pixelgate.run(pixelgate.Config.load(None, options))

assert run("work").version == 1
assert run("work", *{ROLLED_BACK}, "gate.margin=20%").version == 2
roll_back(Path("work/serving/classifier"))

save = CheckpointFolder.save
def save_and_stop(*arguments):
    save(*arguments)
    signal.raise_signal(signal.SIGTERM)

CheckpointFolder.save = save_and_stop
try:
    run("work", *{INTERRUPTED})
except pixelgate.PixelgateError as error:
    assert "Stopped at step {INTERRUPTED_AT}" in str(error), error
CheckpointFolder.save = save

shutil.copytree("work", "resumed")
assert run("resumed", *{INTERRUPTED}).resumed_from_step == {INTERRUPTED_AT}
"""


class OldRelease(NamedTuple):
    data: Path
    workdir: Path
    """Version 1 has QUICK's options and version 2 those of ROLLED_BACK. Version 3 is a rollback
    to 1. A training with the options of INTERRUPTED stopped after that."""
    resumed: Path
    """The same, after 0.2.1 finished that training."""


def write_old_workdirs(root):
    checkout = Path(__file__).parents[1]
    archive = subprocess.run(["git", "archive", COMMIT], cwd=checkout, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history does not reach commit {COMMIT}")
    code = root / "code"
    code.mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    write_folders(root / "data")
    environment = os.environ | {"PYTHONPATH": str(code / "src")}
    subprocess.run([sys.executable, "-c", _HISTORY], cwd=root, env=environment, check=True)
    return OldRelease(root / "data", root / "work", root / "resumed")
