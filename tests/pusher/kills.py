"""Kills an action before its first file operation, then before its second, until it finishes.

It is a program of its own because it forks, which a process with TensorFlow loaded must not.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from pixelgate import Config
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import list_versions, withdrawn_models
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up
from tests.pusher.folders import models, push

KEEP_TWO = Config.load(None, ["retention.versions=2"])
ACTIONS = {
    "push": (lambda workdir: push(workdir.serving, "e"), "e"),
    "rollback": (lambda workdir: roll_back(workdir.serving), "c"),
    "retention": (lambda workdir: clean_up(workdir, KEEP_TWO), "d"),
}


def was_killed(action, workdir, moment):
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    operations = itertools.count()

    def count(event, _):
        is_operation = event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
        if is_operation and next(operations) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    action(workdir)
    os._exit(0)


def main(name, root):
    action, served_after = ACTIONS[name]
    push(Workdir(root / "before", "m").serving, *"abcd")
    for moment in itertools.count():
        workdir = Workdir(shutil.copytree(root / "before", root / str(moment)), "m")
        killed, serving = was_killed(action, workdir, moment), workdir.serving
        versions = list_versions(serving)
        served = models(serving)[versions[-1].number]
        assert all(version.is_intact() for version in versions)
        assert served == served_after or (killed and served == "d")
        assert ("d" in withdrawn_models(serving)) == (served == "c")
        clean_up(workdir, KEEP_TWO)
        assert sum(path.is_dir() for path in serving.iterdir()) == 2
        if not killed:
            break
    return moment


if __name__ == "__main__":
    print(main(sys.argv[1], Path(sys.argv[2])))
