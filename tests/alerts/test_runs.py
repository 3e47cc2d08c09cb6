"""Which runs send which alerts."""

import pytest

import pixelgate
from pixelgate.pipeline.runner.finish import recording_failure
from pixelgate.pipeline.runner.outside import after_run
from pixelgate.pipeline.workdir.layout import Workdir
from tests.support import cli, quick_config, with_two_classes_swapped
from tests.webhook import SECRET

UNTRAINED = ("model.name=mlp", "train.learning_rate=1e-9")


def test_a_rejection_is_told_and_a_failing_webhook_loses_no_run(webhook, published, workdir_copy):
    webhook.status = 500
    result = pixelgate.run(quick_config(published.data, workdir_copy, *UNTRAINED))
    [alert] = webhook.alerts
    assert (result.outcome, alert["title"]) == ("rejected", "pixelgate classifier: rejected")
    for part in (result.reason, "Version 1 is still served.", result.report, result.override_code):
        assert str(part) in alert["message"]
    files = [path for path in workdir_copy.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in files)


def test_a_run_that_the_reviewer_stops_is_a_rejection(webhook, published, workdir_copy, tmp_path):
    data = with_two_classes_swapped(published.data, tmp_path / "data")
    result = pixelgate.run(quick_config(data, workdir_copy))
    [alert] = webhook.alerts
    assert (alert["title"], result.accuracy) == ("pixelgate classifier: rejected", None)
    assert result.reason in alert["message"] and result.override_code in alert["message"]


@pytest.mark.parametrize(
    ("outcome", "asked", "sent"),
    [("pushed", True, 1), ("pushed", False, 0), ("unchanged", True, 0)],
)
def test_good_news_comes_only_on_request(webhook, published, outcome, asked, sent):
    config = quick_config(published.data, published.workdir, f"notify.published={asked}")
    result = published.result.model_copy(update={"outcome": outcome})
    after_run(result, Workdir(published.workdir, config.name), config)
    assert ["Version 1 is served." in alert["message"] for alert in webhook.alerts] == [True] * sent


@pytest.mark.parametrize(
    ("mistake", "cause", "served"),
    [
        ("data=gone", "no such file or folder", "Version 1 is still served."),
        ("train.epohcs=3", "unknown key", "What is served has not changed."),
    ],
)
def test_a_command_that_fails_early_sends_one_alert(webhook, workdir_copy, mistake, cause, served):
    done = cli("run", "--workdir", workdir_copy, "--set", mistake)
    [alert] = webhook.alerts
    assert (done.returncode, alert["type"]) == (2, "failure")
    assert cause in alert["message"] and served in alert["message"]


def test_the_next_run_tells_of_one_that_was_killed(webhook, published, workdir_copy):
    config, workdir = (
        quick_config(published.data, workdir_copy),
        Workdir(workdir_copy, "classifier"),
    )
    with recording_failure(workdir, config, "monday"):
        left_by_a_kill = workdir.running.read_bytes()
    for run_id in ("monday", "tuesday"):  # Its own retry is no news.
        workdir.running.write_bytes(left_by_a_kill)
        with recording_failure(workdir, config, run_id):
            assert len(webhook.alerts) == (run_id == "tuesday")
    with recording_failure(workdir, config, "wednesday"):
        [alert] = webhook.alerts
    assert "The run monday was killed" in alert["message"]
