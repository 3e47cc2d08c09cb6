import json
import socket
from datetime import datetime

import jsonschema
import pytest

from pixelgate import InputError, PixelgateError
from pixelgate.pipeline.kubeflow import api, client
from pixelgate.pipeline.kubeflow.client import Client
from pixelgate.pipeline.kubeflow.compiler import compile_pipeline
from pixelgate.pipeline.kubeflow.cron import Cron
from tests.kubeflow.api_server import Swagger, serving
from tests.kubeflow.support import IMAGE, settings_for
from tests.support import cli, needs_shared


def failed_task(name):
    tasks = [{"display_name": name, "state": "FAILED"}]
    return {"state": "FAILED", "run_details": {"task_details": tasks}}


@pytest.fixture
def kubeflow(monkeypatch):
    monkeypatch.setattr(api, "POLL_SECONDS", 0)
    with serving() as server:
        yield server


def uploaded(kubeflow, *overrides, **connection):
    settings = settings_for(*overrides)
    return api.Uploaded(Client(kubeflow.url, **connection), settings, compile_pipeline(settings))


def schedule(kubeflow, *overrides, cron="0 3 * * *"):
    return uploaded(kubeflow, *overrides).schedule(Cron.parse(cron))[0]


def test_a_run_gets_the_compiled_pipeline_in_the_users_namespace(kubeflow):
    kubeflow.token, kubeflow.multi_user = "abc", True
    run_id = uploaded(kubeflow, namespace="team", token="abc\n").submit()
    [run], [experiment], [pipeline] = kubeflow.runs, kubeflow.experiments, kubeflow.pipelines
    assert (run["run_id"], run["service_account"]) == (run_id, "default-editor")
    assert run["experiment_id"] == experiment["experiment_id"]
    assert experiment["namespace"] == pipeline["namespace"] == "team"
    version = run["pipeline_version_reference"]["pipeline_version_id"]
    assert kubeflow.packages[version] == compile_pipeline(settings_for())


@pytest.mark.parametrize(
    ("end", "state"),
    [
        ({"state": "SUCCEEDED"}, "succeeded"),
        ({"state": "CANCELED"}, "canceled"),
        (failed_task("trainer"), "failed"),
        (failed_task("verdict"), "rejected"),
    ],
)
def test_waiting_outlasts_an_outage_and_tells_the_ends_apart(kubeflow, end, state):
    run_id = uploaded(kubeflow).submit()
    kubeflow.run_progress = [{}, {"state": "RUNNING"}, end]
    kubeflow.overrides["get", f"runs/{run_id}"] = [(503, "text/plain", "restarting")] * 3
    assert api.wait(Client(kubeflow.url), run_id) == state


def test_an_account_of_your_own_must_be_allowed(kubeflow):
    with pytest.raises(PixelgateError, match="trainers is not allowed"):
        uploaded(kubeflow, "kubeflow.service_account=trainers").submit()
    kubeflow.allowed_accounts.add("trainers")
    uploaded(kubeflow, "kubeflow.service_account=trainers").submit()
    assert [run["service_account"] for run in kubeflow.runs] == ["trainers"]


def test_a_server_that_ignores_a_schedules_account_is_named_and_left_alone(kubeflow, caplog):
    kubeflow.version = (2, 5)
    changes = [schedule(kubeflow, "kubeflow.service_account=trainers") for _ in range(2)]
    assert changes == ["created", "unchanged"]
    assert "pipeline-runner, not trainers" in caplog.text


def test_replacing_a_schedule_spares_its_running_run(kubeflow):
    schedule(kubeflow)
    [old] = kubeflow.recurring_runs
    run = {key: old[key] for key in ("recurring_run_id", "experiment_id")} | {"state": "RUNNING"}
    kubeflow.runs = [*[run | {"state": "SUCCEEDED"}] * 2, run]
    assert schedule(kubeflow, cron="0 4 * * *") == "replaced"
    assert (run["state"], old["mode"], kubeflow.most_enabled) == ("RUNNING", "DISABLE", 1)
    run["state"] = "SUCCEEDED"
    assert schedule(kubeflow, cron="0 4 * * *") == "unchanged"
    assert old not in kubeflow.recurring_runs


def test_applying_twice_leaves_one_schedule(kubeflow):
    assert [schedule(kubeflow), schedule(kubeflow)] == ["created", "unchanged"]
    [only] = kubeflow.recurring_runs
    assert only["trigger"] == {"cron_schedule": {"cron": "0 0 3 * * *"}}
    assert (only["mode"], only["max_concurrency"], only["no_catchup"]) == ("ENABLE", "1", True)
    only["mode"] = "DISABLE"
    assert (schedule(kubeflow), only["mode"]) == ("enabled", "ENABLE")


def test_a_change_replaces_it_and_two_are_never_enabled(kubeflow):
    schedule(kubeflow)
    assert schedule(kubeflow, cron="0 4 * * *") == "replaced"
    for seed in (1, 2, 3, 2):  # Enough versions for a second page.
        assert schedule(kubeflow, f"train.seed={seed}") == "replaced"
    [only] = kubeflow.recurring_runs
    version = only["pipeline_version_reference"]["pipeline_version_id"]
    assert kubeflow.packages[version] == compile_pipeline(settings_for("train.seed=2"))
    assert (only["mode"], kubeflow.most_enabled) == ("ENABLE", 1)


def test_copies_on_later_pages_go_and_other_schedules_stay(kubeflow):
    for name in ("a", "b", "classifier"):
        schedule(kubeflow, f"name={name}")
    ours = kubeflow.recurring_runs[-1]
    others = [ours | {"recurring_run_id": n, "display_name": "by hand"} for n in ("1", "2", "3")]
    expected = [*kubeflow.recurring_runs, *others]
    kubeflow.recurring_runs = [*expected, ours | {"recurring_run_id": "copy"}]
    assert schedule(kubeflow) == "replaced"
    assert kubeflow.recurring_runs == expected


def test_a_refused_replacement_leaves_the_old_schedule_running(kubeflow):
    schedule(kubeflow)
    refusal = (400, "application/json", '{"message": "over quota"}')
    kubeflow.overrides["post", "recurringruns"] = [refusal]
    with pytest.raises(PixelgateError, match="400: over quota"):
        schedule(kubeflow, cron="0 4 * * *")
    assert [found["mode"] for found in kubeflow.recurring_runs] == ["ENABLE"]


@pytest.mark.parametrize(("token", "complaint"), [(None, "needs a"), ("stale", "refused the")])
def test_a_missing_or_refused_token(kubeflow, token, complaint):
    kubeflow.token = "abc"
    with pytest.raises(InputError, match=f"{complaint} token") as caught:
        Client(kubeflow.url, token=token)
    assert "stale" not in str(caught.value)


def test_a_login_page_or_a_missing_namespace_is_explained(kubeflow):
    kubeflow.overrides["get", "healthz"] = [(200, "text/html", "<h1>Log in</h1>")]
    with pytest.raises(InputError, match="a web page"):
        Client(kubeflow.url)
    kubeflow.multi_user = True
    with pytest.raises(InputError, match="--namespace"):
        Client(kubeflow.url)


@pytest.mark.parametrize("listening", [False, True])
def test_a_closed_or_silent_port(monkeypatch, listening):
    monkeypatch.setattr(client, "SECONDS", (0.1, 0.1))
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        cause = "timed out" if listening else "refused"
        with pytest.raises(PixelgateError, match=f"Cannot reach Kubeflow at .*{cause}"):
            Client(f"http://127.0.0.1:{held.getsockname()[1]}")


def test_a_host_must_be_a_url(kubeflow):
    with pytest.raises(InputError, match="plain URL"):
        Client(kubeflow.url.removeprefix("http://"))


@needs_shared
def test_the_swagger_check_would_notice_a_mistake():
    with pytest.raises(jsonschema.ValidationError, match="no_catch_up"):
        Swagger().check("post", "/apis/v2beta1/recurringruns", {}, {"no_catch_up": True}, {})


def test_the_commands(kubeflow, tmp_path):
    kubeflow.token, kubeflow.run_progress = "abc", [failed_task("verdict")]
    flags = ["--image", IMAGE, "--host", kubeflow.url, "--json"]
    env = {"PIXELGATE_TOKEN": "abc", "HOME": str(tmp_path)}

    done = cli("submit", "--wait", *flags, env=env)
    assert (done.returncode, json.loads(done.stdout)["state"]) == (3, "rejected"), done.stderr

    done = cli("schedule", "--cron", "0 3 * * 7", *flags, env=env)
    upcoming = list(map(datetime.fromisoformat, json.loads(done.stdout)["next"]))
    assert [f"{time:%a %H:%M}" for time in upcoming] == ["Sun 03:00"] * 3
    assert done.stderr.count("03:00 UTC") == 3
