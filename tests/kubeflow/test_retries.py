"""A step's attempts, in real processes. The step itself is a few lines that fail on demand."""

import signal
import subprocess

import pytest

from pixelgate.pipeline.workdir.history import recent_runs
from pixelgate.pipeline.workdir.layout import Workdir
from tests.kubeflow.support import Pods

pytestmark = pytest.mark.slow

STEP = """
import os, time, pixelgate
from pixelgate.pipeline.kubeflow import retries, step
retries.PAUSE_SECONDS = 0

def launch(run, name):
    print("attempt", flush=True)
    with open(run._workdir.root / "attempts", "a") as file:
        file.write("x")
        attempt = file.tell()
    {}

step.Run.launch = launch
"""


@pytest.fixture
def pod(tmp_path):
    def start(action, run_id="run"):
        run = Pods(run_id, "digits", tmp_path, "kubeflow.retries=2")
        return run.start("Trainer", STEP.format(action), stderr=subprocess.PIPE, text=True)

    return start


def ended(process):
    """Its exit status, and how many attempts it made."""
    attempts = process.communicate(timeout=60)[1].splitlines().count("attempt")
    return process.returncode, attempts


def test_a_crash_is_retried_in_the_pod_and_nobody_hears_of_it(pod, webhook):
    assert ended(pod("attempt == 1 and os.kill(os.getpid(), 9)")) == (0, 2)
    assert not webhook.alerts


def test_argos_retries_share_the_budget_and_the_one_alert(pod, webhook, tmp_path):
    assert ended(pod("os.kill(os.getpid(), 9)")) == (1, 3)
    assert ended(pod("pass")) == (1, 0)
    [alert] = webhook.alerts
    [(_, record)] = recent_runs(Workdir(tmp_path, "classifier").reports)
    assert "more memory_gb" in alert["message"] and "more memory_gb" in record.reason
    assert ended(pod("pass", "tomorrow")) == (0, 1) and len(webhook.alerts) == 1


def test_bad_input_is_not_tried_again(pod, webhook):
    assert ended(pod("raise pixelgate.InputError('A typo.')")) == (2, 1)
    assert ["A typo." in alert["message"] for alert in webhook.alerts] == [True]


@pytest.mark.parametrize(("next_pod", "alerts"), [("run", 0), ("tomorrow", 1)])
def test_an_eviction_is_news_only_if_the_pod_is_not_replaced(pod, webhook, next_pod, alerts):
    process = pod("time.sleep(60)")
    assert any(line == "attempt\n" for line in process.stderr)
    process.send_signal(signal.SIGTERM)
    assert ended(process) == (1, 0)
    assert ended(pod("pass", next_pod)) == (0, 1)
    assert len(webhook.alerts) == alerts
