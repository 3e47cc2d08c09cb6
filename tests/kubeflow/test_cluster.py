"""The manifests and the workers' Job on a real API server, with the step under a run's account."""

import json
import logging
import shutil
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from pixelgate import InputError, PixelgateError
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.pipeline.kubeflow import worker_job
from pixelgate.pipeline.kubeflow.manifests import manifests, write_folder
from tests.kubeflow.kubelet import Kubelet
from tests.kubeflow.support import BEFORE_TRAINING, IMAGE, Pods, documents, settings_for
from tests.kubernetes import cluster, render  # noqa: F401
from tests.support import write_folders

pytestmark = pytest.mark.slow

WORKERS = "train.workers=2"
# Workers that sized their blocks of steps by their own clocks would wait for each other forever.
MODEL_WITH_UNEQUAL_CLOCKS = """
import json, os, time
import keras

if json.loads(os.environ["TF_CONFIG"])["task"]["index"] == 1:
    time.monotonic = lambda: 100 * time.perf_counter()

def build(shape, classes):
    layers = keras.layers
    return keras.Sequential([keras.Input(shape), layers.Flatten(), layers.Dense(classes)])
"""
CUSTOM = (
    WORKERS,
    "name=Road_Signs",
    "workdir=signs",
    "kubeflow.volume.claim=shared",
    "kubeflow.service_account=trainers",
    "kubeflow.mysql.secret=database",
    "kubeflow.image_pull_secret=registry",
    "kubeflow.secrets={HF_TOKEN: hub/token}",
    "kubeflow.trainer={gpus: 2, node_selector: {pool: gpu}, tolerations: [{key: a, value: b}]}",
)


def rendered(folder, *overrides):
    write_folder(folder, manifests(settings_for(*overrides)))
    return render(folder)


@pytest.fixture(scope="module")
def kubectl(cluster, tmp_path_factory):  # noqa: F811
    """In a namespace of the strictest pod security, where the manifests are applied."""
    cluster.kubectl("create", "namespace", "team")
    cluster.kubectl("label", "namespace", "team", "pod-security.kubernetes.io/warn=restricted")

    def run(*arguments, **options):
        return cluster.kubectl("-n=team", "--warnings-as-errors", *arguments, **options).stdout

    run("apply", "-f-", input=rendered(tmp_path_factory.mktemp("manifests"), WORKERS))
    run("create", "serviceaccount", "pipeline-runner")
    with cluster.controllers():
        while "default" not in run("get", "serviceaccounts"):
            time.sleep(0.2)
        yield run


def dry_run(kubectl, text):
    stored = kubectl("apply", "--dry-run=server", "--validate=strict", "-o=json", "-f-", input=text)
    items = json.loads(stored).get("items") or [json.loads(stored)]
    return {(item["kind"], item["metadata"]["name"]): item for item in items}


def test_names_and_paths_follow_the_configuration(kubectl, tmp_path):
    objects = dry_run(kubectl, rendered(tmp_path, *CUSTOM))
    _, executors = documents(*CUSTOM)
    step, slug = executors["exec-pusher"], settings_for(*CUSTOM).slug
    assert "PersistentVolumeClaim" not in {kind for kind, _ in objects}
    assert objects["RoleBinding", "pixelgate-workers"]["subjects"][0]["name"] == "trainers"

    def pod(kind, name):
        return objects[kind, name]["spec"]["template"]["spec"]

    server = pod("Deployment", f"pixelgate-serving-{slug}")
    shell = pod("Deployment", "pixelgate-shell")
    assert {variable["name"]: variable["value"] for variable in server["containers"][0]["env"]} == {
        "MODEL_NAME": "Road_Signs",
        "MODEL_BASE_PATH": "/mnt/pixelgate/signs/serving",
    }
    assert shell["containers"][0]["image"] == IMAGE
    for spec in (server, shell):
        [claim] = [v["persistentVolumeClaim"] for v in spec["volumes"] if v["name"] == "pixelgate"]
        mounts = {m["name"]: m["mountPath"] for m in spec["containers"][0]["volumeMounts"]}
        assert [{"constant": claim["claimName"], "mountPath": mounts["pixelgate"]}] == step[
            "pvcMount"
        ]
    scaled = objects["HorizontalPodAutoscaler", f"pixelgate-serving-{slug}"]["spec"]
    assert scaled["scaleTargetRef"]["name"] == f"pixelgate-serving-{slug}"
    assert slug in objects["Service", f"pixelgate-serving-{slug}"]["spec"]["selector"].values()

    database = pod("StatefulSet", "pixelgate-mysql")["containers"][0]["env"]
    read = [v["valueFrom"]["secretKeyRef"] for v in database if "valueFrom" in v]
    assert {(reference["name"], reference["key"]) for reference in read} == {
        (secret["secretName"], secret["keyToEnv"][0]["secretKey"]) for secret in step["secretAsEnv"]
    } - {("hub", "token")}


def test_a_server_can_follow_the_bucket_with_no_shared_volume(kubectl, tmp_path):
    secrets = "kubeflow.secrets={AWS_ACCESS_KEY_ID: s3/id, PIXELGATE_NOTIFY: alerts/urls}"
    rendered(tmp_path, "publish.to=s3://models/live", secrets)
    objects = dry_run(kubectl, render(tmp_path / "serving-from-bucket"))
    pod = objects["Deployment", "pixelgate-serving-classifier"]["spec"]["template"]["spec"]
    server, follower = sorted(pod["containers"], key=lambda each: each["name"] == "follow")
    variables = {variable["name"]: variable["value"] for variable in server["env"]}
    assert follower["args"][:2] == ["s3://models/live", variables["MODEL_BASE_PATH"]]
    assert [variable["name"] for variable in follower["env"]] == ["AWS_ACCESS_KEY_ID"]
    assert not any("persistentVolumeClaim" in volume for volume in pod["volumes"])


@pytest.mark.parametrize("account", ["pipeline-runner", "default-editor"])
def test_the_default_accounts_gain_only_what_the_trainer_needs(kubectl, account):
    def rights(account):
        listed = kubectl("auth", "can-i", "--list", f"--as=system:serviceaccount:team:{account}")
        return {" ".join(line.split()) for line in listed.splitlines()}

    assert rights(account) - rights("nobody") == {
        "jobs.batch [] [] [create get delete]",
        "services [] [pixelgate-workers] [get]",
    }
    assert not any("Role" in text for text in manifests(settings_for()).values())


@pytest.fixture
def kubelet(cluster, kubectl, tmp_path, monkeypatch):  # noqa: F811
    """Also gives this process what a pod has: the server's address, and the account's token."""
    server = urlsplit(
        yaml.safe_load(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
    )
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", server.hostname)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    (tmp_path / "token").write_text(kubectl("create", "token", "pipeline-runner").strip())
    (tmp_path / "namespace").write_text("team")
    shutil.copy(cluster.kubeconfig.with_name("apiserver.crt"), tmp_path / "ca.crt")
    monkeypatch.setattr(worker_job, "ACCOUNT", tmp_path)
    monkeypatch.setattr(worker_job, "POLL_SECONDS", 0.2)
    with Kubelet(cluster.kubeconfig, "team").running() as running:
        yield running
        deadline = time.monotonic() + 60
        while kubectl("get", "jobs,pods", "-o=name"):
            assert time.monotonic() < deadline, "The step left its Job behind."
            time.sleep(0.5)


@pytest.fixture(scope="module")
def new_run(tmp_path_factory):
    data, workdir = write_folders(tmp_path_factory.mktemp("data")), tmp_path_factory.mktemp("work")
    return lambda *overrides: Pods(uuid.uuid4().hex, data, workdir, WORKERS, *overrides)


def train(run):
    return run.launch(*BEFORE_TRAINING, "Trainer")["Trainer"]


def test_the_job_and_its_pods_are_valid(kubectl, monkeypatch):
    monkeypatch.setenv("KFP_POD_NAME", "trainer")
    monkeypatch.setenv("KFP_POD_UID", "1234")
    settings = settings_for(*CUSTOM, f"name={'a' * 63}", "train.workers=100")
    [stored] = dry_run(kubectl, json.dumps(worker_job.manifest(settings, Path("job")))).values()
    assert stored["metadata"]["ownerReferences"][0]["uid"] == "1234"
    spec = stored["spec"]["template"]["spec"]
    assert spec["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "2"
    assert spec["volumes"][0]["persistentVolumeClaim"]["claimName"] == "shared"
    assert (spec["nodeSelector"], spec["serviceAccountName"]) == ({"pool": "gpu"}, "trainers")


def test_two_workers_train_a_model_after_one_was_lost(new_run, kubelet, caplog, tmp_path):
    (tmp_path / "net.py").write_text(MODEL_WITH_UNEQUAL_CLOCKS)
    caplog.set_level(logging.INFO, "pixelgate")
    run = new_run(f"model.function={tmp_path}/net.py:build")
    kubelet.commands = {0: ["sleep", "60"], 1: ["false"]}
    with pytest.raises(PixelgateError, match=r"The Job .* failed: .*backoff limit"):
        train(run)
    assert len(kubelet.seen) == 2  # Only the step's own budget starts them again.

    kubelet.commands = {}
    trainer = run.launch("Trainer")["Trainer"]
    assert "in 2 workers" in caplog.text
    history = ModelInfo.read(saved_model_dir(trainer.outputs["model"].uri)).history
    assert history[-1].step == 40 and history[-1].train_loss < history[0].train_loss


def test_a_workers_complaint_comes_back(new_run, kubelet, tmp_path):
    (tmp_path / "net.py").write_text("def build(shape, classes):\n    return 'a typo'\n")
    with pytest.raises(InputError, match=r"gave str, not a keras\.Model"):
        train(new_run(f"model.function={tmp_path}/net.py:build"))


def test_workers_that_find_no_room_are_not_waited_for(new_run, kubelet):
    kubelet.commands = {0: ["sleep", "60"], 1: None}
    with pytest.raises(PixelgateError, match="no room for them"):
        train(new_run("train.seed=2", "train.join_seconds=1"))


def test_an_account_without_the_role_fails_before_any_step(kubelet, kubectl, tmp_path):
    (tmp_path / "token").write_text(kubectl("create", "token", "default").strip())
    with pytest.raises(InputError, match="Apply the manifests"):
        Pods("run", "digits", tmp_path / "work", WORKERS).launch("ExampleGen")
    assert not list(tmp_path.glob("work/pipelines/*/artifacts"))


def test_what_a_killed_step_left_is_replaced(kubelet):
    job = worker_job.WorkerJob(worker_job.manifest(settings_for(WORKERS), Path("job.json")))
    kubelet.commands = dict.fromkeys([0, 1], ("sleep", "60"))
    job.replace()
    while len(kubelet.seen) < 2:
        time.sleep(0.1)
    left = {pod.metadata.uid for pod in kubelet.seen}
    job.rehearse()
    job.replace()
    assert not left & {pod.metadata.uid for pod in kubelet.pods()}
    job.delete()
