"""The manifests and the TFJob on a real API server, with the step under its own account."""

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
from pixelgate.pipeline.kubeflow import tfjob
from pixelgate.pipeline.kubeflow.manifests import manifests, write_folder
from tests.kubeflow.support import IMAGE, STEPS, Pods, documents, settings_for
from tests.kubeflow.training_operator import Operator
from tests.kubernetes import cluster, render  # noqa: F401
from tests.support import SHARED, needs_shared, write_folders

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
    "kubeflow.service_account=default-editor",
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
    return run


def dry_run(kubectl, text):
    stored = kubectl("apply", "--dry-run=server", "--validate=strict", "-o=json", "-f-", input=text)
    items = json.loads(stored).get("items") or [json.loads(stored)]
    return {(item["kind"], item["metadata"]["name"]): item for item in items}


def test_names_and_paths_follow_the_configuration(kubectl, tmp_path):
    objects = dry_run(kubectl, rendered(tmp_path, *CUSTOM))
    _, executors = documents(*CUSTOM)
    step, slug = executors["exec-pusher"], settings_for(*CUSTOM).slug
    assert not {"PersistentVolumeClaim", "ServiceAccount"} & {kind for kind, _ in objects}
    assert objects["RoleBinding", "pixelgate-tfjobs"]["subjects"][0]["name"] == "default-editor"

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


def test_the_account_may_do_only_what_a_step_does(kubectl):
    def rights(account):
        listed = kubectl("auth", "can-i", "--list", f"--as=system:serviceaccount:team:{account}")
        return {" ".join(line.split()) for line in listed.splitlines()}

    assert rights("pixelgate") - rights("nobody") == {
        "tfjobs.kubeflow.org [] [] [create get delete]",
        "workflowtaskresults.argoproj.io [] [] [create patch]",
        "configmaps [] [kfp-launcher] [get]",
        "secrets [] [mlpipeline-minio-artifact] [get]",
    }
    assert not any("tfjobs" in text for text in manifests(settings_for()).values())


@pytest.fixture(scope="module")
def crd(kubectl):
    kubectl("create", "-f", SHARED / "specs" / "tfjob-1.9.4-crd.yaml")
    while "tfjobs" not in kubectl("api-resources", "--api-group=kubeflow.org"):
        time.sleep(0.2)


@pytest.fixture
def operator(cluster, kubectl, crd, tmp_path, monkeypatch):  # noqa: F811
    """Also gives this process what a pod has: the server's address, and the account's token."""
    server = urlsplit(
        yaml.safe_load(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
    )
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", server.hostname)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    (tmp_path / "token").write_text(kubectl("create", "token", "pixelgate").strip())
    (tmp_path / "namespace").write_text("team")
    shutil.copy(cluster.kubeconfig.with_name("apiserver.crt"), tmp_path / "ca.crt")
    monkeypatch.setattr(tfjob, "ACCOUNT", tmp_path)
    monkeypatch.setattr(tfjob, "POLL_SECONDS", 0.1)
    return Operator(cluster.kubeconfig, "team")


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    data, workdir = write_folders(tmp_path_factory.mktemp("data")), tmp_path_factory.mktemp("work")

    def launch(*overrides):
        run = Pods(uuid.uuid4().hex, data, workdir, WORKERS, *overrides)
        return run.launch(*STEPS[:3])["Trainer"]

    return launch


@needs_shared
def test_the_tfjob_and_its_pods_are_valid(kubectl, crd, monkeypatch):
    monkeypatch.setenv("KFP_POD_NAME", "trainer")
    monkeypatch.setenv("KFP_POD_UID", "1234")
    body = tfjob.manifest(settings_for(*CUSTOM, "kubeflow.service_account="), Path("job.json"))
    [stored] = dry_run(kubectl, json.dumps(body)).values()
    assert stored["metadata"]["ownerReferences"][0]["uid"] == "1234"
    template = stored["spec"]["tfReplicaSpecs"]["Worker"]["template"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "w"}, "spec": template["spec"]}
    spec = dry_run(kubectl, json.dumps(pod))["Pod", "w"]["spec"]
    assert spec["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "2"
    assert spec["volumes"][0]["persistentVolumeClaim"]["claimName"] == "shared"
    assert spec["nodeSelector"] == {"pool": "gpu"}


@needs_shared
def test_two_workers_train_a_model_after_one_was_lost(train, operator, caplog, tmp_path):
    (tmp_path / "net.py").write_text(MODEL_WITH_UNEQUAL_CLOCKS)
    caplog.set_level(logging.INFO, "pixelgate")
    operator.script = [["false"]]
    with operator.running():
        trainer = train(f"model.function={tmp_path}/net.py:build", "kubeflow.retries=1")
    assert len(operator.seen) == 2 and not operator.jobs()
    assert "in 2 workers" in caplog.text
    history = ModelInfo.read(saved_model_dir(trainer.outputs["model"].uri)).history
    assert history[-1].step == 40 and history[-1].train_loss < history[0].train_loss


@needs_shared
def test_a_failure_is_reported_and_cleaned_up(train, operator):
    operator.script = [["false"], ["false"]]
    with operator.running(), pytest.raises(PixelgateError, match=r"failed: 1 Worker replica"):
        train("train.seed=1", "kubeflow.retries=1")
    assert len(operator.seen) == 2 and not operator.jobs()


@needs_shared
def test_a_workers_complaint_comes_back_without_a_restart(train, operator, tmp_path):
    (tmp_path / "net.py").write_text("def build(shape, classes):\n    return 'a typo'\n")
    with operator.running(), pytest.raises(InputError, match=r"gave str, not a keras\.Model"):
        train(f"model.function={tmp_path}/net.py:build")
    assert len(operator.seen) == 1


@needs_shared
def test_a_job_that_no_operator_takes_up(train, operator, monkeypatch):
    monkeypatch.setattr(tfjob, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(PixelgateError, match="Is the Training Operator running"):
        train("train.seed=2")
    operator.reconcile()
    assert not operator.jobs()


@needs_shared
def test_what_a_killed_step_left_is_replaced(operator):
    job = tfjob.TFJob(tfjob.manifest(settings_for(WORKERS), Path("job.json")))
    job.replace()
    left = job.read()["metadata"]["uid"]
    operator.script = [["sleep", "60"]] * 2
    with operator.running():
        job.replace()
        assert job.read()["metadata"]["uid"] != left
        job.delete()
