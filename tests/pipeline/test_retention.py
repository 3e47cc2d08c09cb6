import os
import time
from types import SimpleNamespace

import pytest

from pixelgate import Config, InputError
from pixelgate.pipeline.runner.finish import recording_failure
from pixelgate.pipeline.workdir import claims
from pixelgate.pipeline.workdir.history import RunRecord, recent_runs
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up
from tests.pusher.folders import models, push

TIGHT = ["retention.versions=2", "retention.runs=2", "retention.artifacts=2"]


def files_of_run(workdir, number):
    return {
        "artifact": workdir.artifacts / f"ExampleGen/examples/{number}/summary.json",
        "checkpoint": workdir.checkpoints / f"{number:032x}/step-000000040.npz",
        "curves": workdir.tensorboard / f"mlp-{number:08x}/train/events.out.tfevents.1.v2",
        "report": workdir.reports / f"{number}/report.html",
        "code": workdir.code / f"{number:032x}/net.py",
        "log": workdir.logs / f"20250101-00000{number}-1.log",
    }


@pytest.fixture
def workdir(tmp_path):
    """What five runs leave, an hour apart."""
    workdir = Workdir(tmp_path, "m")
    push(workdir.serving, *"abcde")
    for number in range(1, 6):
        RunRecord(outcome="unchanged", reason="", version=5).write(workdir.reports / str(number))
        for path in files_of_run(workdir, number).values():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            for each in [path, *path.parents[:2]]:
                os.utime(each, (0, time.time() - (6 - number) * 3600))
    return workdir


def kept(workdir, *settings):
    """The runs whose files of each kind are left."""
    clean_up(workdir, Config.load(None, [*TIGHT, *settings]))
    left = {kind: [] for kind in files_of_run(workdir, 1)}
    for number in range(1, 6):
        for kind, path in files_of_run(workdir, number).items():
            left[kind] += [number] * path.exists()
    return left | {"version": sorted(models(workdir.serving))}


def step_using(path):
    return SimpleNamespace(outputs={"examples": SimpleNamespace(uri=str(path.parent))})


def test_the_newest_of_everything_stay(workdir):
    (workdir.reports / "20250101-000000-abcdef").mkdir()
    assert all(numbers == [4, 5] for numbers in kept(workdir).values())
    assert not list(workdir.root.rglob(".deleting-*"))
    assert len(list(workdir.reports.iterdir())) == 2


def test_a_run_first_clears_what_killed_runs_left(workdir):
    with recording_failure(workdir, Config.load(None, TIGHT), "next"):
        assert {path.name for path in workdir.artifacts.glob("*/examples/*")} == {"4", "5"}


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (KeyboardInterrupt(), "It was stopped."),
        (InputError(os.fsdecode(b"caf\xe9.csv is empty.")), r"caf\udce9.csv is empty."),
    ],
)
def test_a_run_that_does_not_finish_is_recorded_and_keeps_its_error(workdir, error, reason):
    with pytest.raises(type(error)), recording_failure(workdir, Config.load(None, []), "next"):
        raise error
    _, run = recent_runs(workdir.reports)[0]
    assert (run.outcome, run.reason, run.version) == ("failed", reason, 5)


def test_an_output_counts_from_its_last_use(workdir):
    claims.mark_used(step_using(files_of_run(workdir, 1)["artifact"]))
    assert kept(workdir)["artifact"] == [1, 5]


def test_what_we_did_not_write_stays(workdir, tmp_path):
    first = files_of_run(workdir, 1)
    theirs = [
        *(first[kind].with_name("notes.txt") for kind in ("checkpoint", "curves", "report", "log")),
        workdir.serving / "1/notes.txt",
        workdir.serving / "0/saved_model.pb",
        workdir.serving / "backup/saved_model.pb",
        workdir.tensorboard / "mine/train/events.out.tfevents.1.v2",
        workdir.artifacts / "StatisticsGen/statistics/1/stats.pb",
        tmp_path / "elsewhere/summary.json",
    ]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    link = workdir.artifacts / "ExampleGen/examples/0"
    link.symlink_to(tmp_path / "elsewhere")
    os.utime(link, (0, 0), follow_symlinks=False)

    assert kept(workdir)["version"] == [1, 4, 5]
    assert all(path.read_text() == "mine" for path in [*theirs, link / "summary.json"])


def test_what_training_starts_from_stays(workdir):
    checkpoint = files_of_run(workdir, 1)["checkpoint"]
    assert kept(workdir, f"train.start_from={checkpoint}")["checkpoint"] == [1, 4, 5]


def test_a_kept_version_keeps_its_report(workdir):
    for number, version in [(1, 3), (2, 4)]:
        record = RunRecord(outcome="pushed", reason="", version=version, finished=number)
        record.write(workdir.reports / str(number))
    assert kept(workdir)["report"] == [2, 4, 5]


def test_a_run_in_progress_keeps_its_inputs_checkpoints_and_metadata(workdir):
    examples = files_of_run(workdir, 1)["artifact"]
    claims.claim(workdir, "waiting", step_using(examples))
    claim, since = workdir.claims / "waiting.claim", time.time() - 3.5 * 3600
    for path in (examples.parent, claim):
        os.utime(path, (0, since))
    workdir.metadata.write_bytes(bytes(2000))

    left = kept(workdir, "retention.metadata_mb=0.001")
    assert (left["artifact"], left["checkpoint"]) == ([1, 4, 5], [3, 4, 5])
    assert workdir.metadata.exists()

    os.utime(claim, (0, 0))
    left = kept(workdir, "retention.metadata_mb=0.001")
    assert (left["artifact"], left["checkpoint"]) == ([4, 5], [4, 5])
    assert not workdir.metadata.exists()
