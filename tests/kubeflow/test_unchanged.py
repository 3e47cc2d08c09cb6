"""A quiet night ends in its first task, and any change at all gives a whole run."""

import shutil

import pytest

from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.rollback import roll_back
from pixelgate.pipeline.kubeflow import unchanged
from pixelgate.pipeline.kubeflow.step import Run
from pixelgate.pipeline.workdir.history import recent_runs
from pixelgate.pipeline.workdir.layout import Workdir
from tests.kubeflow.support import STEPS, Pods
from tests.pusher.folders import push
from tests.support import write_folders

WITHOUT_THE_FRAMEWORKS = "sys.modules.update(tfx=None, tensorflow=None, apache_beam=None)"


class WholeRunError(Exception):
    pass


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    site = tmp_path_factory.mktemp("unchanged") / "site"
    Pods("first", write_folders(site / "data"), site / "work").launch(*STEPS)
    return site, shutil.copytree(site, site.with_name("saved"))


@pytest.fixture
def site(first_night, monkeypatch):
    """As the first night left it, and in the same place. No step can be launched."""

    def launcher(run):
        raise WholeRunError

    monkeypatch.setattr(Run, "_launcher", property(launcher))
    site, saved = first_night
    shutil.rmtree(site)
    return shutil.copytree(saved, site)


def night(site, run_id, *overrides):
    run = Pods(run_id, site / "data", site / "work", *overrides)
    run.launch(*STEPS)
    return run.result


def test_quiet_nights_are_recorded_with_the_report_and_do_not_pile_up(site):
    results = [night(site, f"night-{number}") for number in range(33)]
    assert {(result.outcome, result.version) for result in results} == {("unchanged", 1)}
    runs = recent_runs(Workdir(site / "work", "classifier").reports)
    assert [record.outcome for _, record in runs] == ["unchanged"] * 30 + ["pushed"]
    assert results[-1].report.read_bytes() == (runs[-1][0] / "report.html").read_bytes()


@pytest.mark.slow
def test_no_task_of_a_quiet_night_loads_a_framework(site):
    run = Pods("quiet", site / "data", site / "work")
    for step in ("ExampleGen", "Trainer"):
        assert run.start(step, WITHOUT_THE_FRAMEWORKS).wait() == 0
    assert run.result.outcome == "unchanged"


def _roll_back(serving):
    push(serving, "another")
    roll_back(serving, None)


CHANGES = {
    "a new image": lambda site: shutil.copy(site / "data/one/0060.png", site / "data/one/n.png"),
    "a new label": lambda site: (site / "data/one/0060.png").rename(site / "data/two/0060.png"),
    "an edit": lambda site: shutil.copy(site / "data/one/0060.png", site / "data/one/0061.png"),
    "a deletion": lambda site: (site / "data/one/0060.png").unlink(),
    "a rollback": lambda site: _roll_back(site / "work/serving/classifier"),
    "damage": lambda site: (site / "work/serving/classifier/1/saved_model.pb").write_text("cut"),
    "no version": lambda site: shutil.rmtree(site / "work/serving"),
    "no ledger": lambda site: shutil.rmtree(site / "work/ledgers"),
    "no report": lambda site: shutil.rmtree(site / "work/reports"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_on_the_volume_gives_a_whole_run(site, change):
    CHANGES[change](site)
    with pytest.raises(WholeRunError):
        night(site, "second")


@pytest.mark.parametrize("option", ["train.seed=7", "retention.versions=9"])
def test_so_does_any_option(site, option):
    with pytest.raises(WholeRunError):
        night(site, "second", option)


def test_a_network_that_was_chosen_for_want_of_weights_is_not_settled(site, monkeypatch):
    workdir = Workdir(site / "work", "classifier")
    result, info = night(site, "second"), ModelInfo.read(workdir.serving / "1")
    info.choice.is_makeshift = True
    monkeypatch.setattr(ModelInfo, "read", lambda folder: info)
    workdir.settled.unlink()
    unchanged.remember(workdir, "inputs", result)
    assert not workdir.settled.exists()
