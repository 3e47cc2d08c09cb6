"""Twenty scheduled runs on growing data. With `pytest -s`, it prints each run's figures."""

import time
from typing import NamedTuple

import pytest
from ml_metadata import MetadataStore
from tfx.orchestration.metadata import sqlite_metadata_connection_config

from pixelgate.pipeline.workdir.layout import Workdir
from tests.faults.night import grow, run

RUNS, SETTLED = 20, 6
# All lower than by default, so that twenty runs pass each limit.
LIMITS = ("versions=3", "runs=4", "artifacts=2", "metadata_mb=0.5")


class Usage(NamedTuple):
    megabytes: float
    entries: int
    executions: int


def usage(workdir):
    entries = list(workdir.root.rglob("*"))
    executions = 0
    if workdir.metadata.exists():  # Not just after a full one was set aside.
        store = MetadataStore(sqlite_metadata_connection_config(str(workdir.metadata)))
        executions = len(store.get_executions())
    size = sum(path.stat().st_size for path in entries if path.is_file())
    return Usage(round(size / 1e6, 1), len(entries), executions)


@pytest.mark.faults
def test_the_workdir_stops_growing(tmp_path):
    workdir, nights = Workdir(tmp_path / "work", "classifier"), []
    data = tmp_path / "data"
    for number in range(1, RUNS + 1):
        grow(data, 70 + 5 * number)
        started = time.monotonic()
        ended = run(data, workdir.root, *(f"retention.{limit}" for limit in LIMITS))
        seconds = time.monotonic() - started
        assert (ended.json["outcome"], ended.json["version"]) == ("pushed", number)
        nights.append(usage(workdir))
        print(f"Run {number}: {seconds:.1f} s, {nights[-1]}")

    settled = nights[SETTLED - 1]
    assert max(night.megabytes for night in nights) < 1.05 * settled.megabytes
    assert max(night.entries for night in nights) <= settled.entries + 1  # The previous database.
    assert max(night.executions for night in nights) < 0.75 * 5 * RUNS
