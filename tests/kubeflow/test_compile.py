import bisect
import json
import re
from pathlib import Path

import pytest
import yaml
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineDeploymentConfig, PipelineSpec

from pixelgate import Config, InputError, create_pipeline
from pixelgate.pipeline.kubeflow.compiler import compile_pipeline
from pixelgate.pipeline.kubeflow.manifests import HEADER, manifests, write_folder
from pixelgate.pipeline.kubeflow.pods import task_resources
from pixelgate.pipeline.kubeflow.settings import Settings
from tests.kubeflow.support import IMAGE, STEPS, documents, settings_for
from tests.kubernetes import MANIFESTS
from tests.support import cli

EXAMPLE = MANIFESTS / "example"
GPUS = (
    "kubeflow.trainer.gpus=3",
    "kubeflow.trainer.node_selector={pool: gpu, spot: true}",
    "kubeflow.trainer.tolerations=[{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]",
)
needs_recent_formats = pytest.mark.skipif(
    "tolerations" not in KubernetesExecutorConfig.DESCRIPTOR.fields_by_name,
    reason="this kfp's formats are older than the oldest server that we support",
)


def tasks_by_step(spec):
    def step(task):
        parameter = task["inputs"]["parameters"].get("step")
        return parameter["runtimeValue"]["constant"] if parameter else "verdict"

    return {step(task): task for task in spec["root"]["dag"]["tasks"].values()}


def container(spec, name):
    return spec["deploymentSpec"]["executors"][f"exec-{name}"]["container"]


def defaults(spec):
    return {k: v["defaultValue"] for k, v in spec["root"]["inputDefinitions"]["parameters"].items()}


@needs_recent_formats
def test_it_parses_strictly_as_the_server_does():
    spec, executors = documents(*GPUS, "kubeflow.image_pull_secret=registry")
    assert ParseDict(spec, PipelineSpec()).schema_version == "2.1.0"
    deployment = ParseDict(spec["deploymentSpec"], PipelineDeploymentConfig())
    assert {e.WhichOneof("spec") for e in deployment.executors.values()} == {"container"}
    assert set(executors) == set(deployment.executors)
    for executor in executors.values():
        [mount] = ParseDict(executor, KubernetesExecutorConfig()).pvc_mount
        assert (mount.constant, mount.mount_path) == ("pixelgate", "/mnt/pixelgate")


def test_the_tasks_and_edges_are_those_of_the_local_dag(tmp_path):
    spec, _ = documents("kubeflow.fail_on_rejection=false")
    names = {task["taskInfo"]["name"]: step for step, task in tasks_by_step(spec).items()}
    edges = {
        step: {names[name] for name in task.get("dependentTasks", [])}
        for step, task in tasks_by_step(spec).items()
    }
    nodes = create_pipeline(Config(data="digits", workdir=tmp_path)).components
    assert edges == {node.id: {before.id for before in node.upstream_nodes} for node in nodes}
    assert all(re.fullmatch("[a-z-]+", name) for name in names)


def test_kubeflow_2_5_finds_the_outcome_under_the_pushers_display_name():
    tasks = tasks_by_step(documents()[0])
    source = tasks["verdict"]["inputs"]["parameters"]["outcome"]["taskOutputParameter"]
    assert source["producerTask"] == tasks["Pusher"]["taskInfo"]["name"]


def test_kubeflows_cache_is_off_and_the_run_id_is_a_whole_parameter():
    tasks = tasks_by_step(documents()[0])
    assert not any(task["cachingOptions"].get("enableCache") for task in tasks.values())
    for step in STEPS:
        run_id = tasks[step]["inputs"]["parameters"]["run_id"]
        assert run_id == {"runtimeValue": {"constant": "{{$.pipeline_job_uuid}}"}}


def test_steps_are_retried_even_after_days_but_a_verdict_is_final():
    tasks = tasks_by_step(documents("kubeflow.retries=5")[0])
    assert "retryPolicy" not in tasks.pop("verdict")
    for task in tasks.values():
        assert task["retryPolicy"]["maxRetryCount"] == 5
        assert int(task["retryPolicy"]["backoffMaxDuration"][:-1]) > 7 * 86400


def test_the_trainer_gets_gpus_in_both_spellings():
    spec, executors = documents(*GPUS, "kubeflow.example_gen.memory_gb=2.5")
    gpu = "nvidia.com/gpu"
    both = {"type": gpu, "count": "3", "resourceType": gpu, "resourceCount": "3"}
    assert container(spec, "trainer")["resources"]["accelerator"] == both
    assert executors["exec-trainer"]["nodeSelector"] == {"labels": {"pool": "gpu", "spot": "true"}}
    assert executors["exec-trainer"]["tolerations"][0]["key"] == gpu
    resources = container(spec, "example-gen")["resources"]
    assert (resources["memoryLimit"], resources["resourceMemoryLimit"]) == (2.5, "2.5G")
    assert "accelerator" not in resources and "nodeSelector" not in executors["exec-example-gen"]
    assert settings_for(*GPUS).config.train.device == "gpu"
    [shared_memory] = executors["exec-trainer"]["emptyDirMounts"]
    assert (shared_memory["mountPath"], shared_memory["medium"]) == ("/dev/shm", "Memory")


@pytest.mark.parametrize(
    ("options", "holders"),
    [
        ("", {"tuner", "trainer"}),
        ("model.name=resnet18", {"trainer"}),
        ("model.name=resnet18 tune.trials=3", {"tuner", "trainer"}),
        ("train.workers=2", set()),
        ("train.workers=2 tune.trials=3", {"tuner"}),
        ("train.workers=2 model.name=dinov2-small model.tuned_stages=0", {"tuner", "trainer"}),
    ],
)
def test_only_a_task_that_can_use_gpus_waits_for_them(options, holders):
    spec, executors = documents(*GPUS, *options.split())
    for task in spec["root"]["dag"]["tasks"]:
        assert ("accelerator" in container(spec, task)["resources"]) == (task in holders)
        assert ("nodeSelector" in executors[f"exec-{task}"]) == (task in holders)


def test_a_pusher_that_converts_gets_the_memory_for_it_unless_it_is_given_its_own():
    def memory(*overrides):
        return task_resources(settings_for(*overrides).config, "pusher").memory_gb

    assert memory() < 8 < memory("export.formats=onnx")
    assert memory("export.formats=onnx", "kubeflow.pusher.memory_gb=4") == 4


def test_the_output_is_the_same_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXELGATE_MYSQL_PASSWORD", "open-sesame")
    outputs = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        (folder / "weights").mkdir(parents=True)
        (folder / "net.py").write_text("def build(shape, classes): ...\n")
        (folder / "config.yaml").write_text(
            "data: ./photos\nworkdir: out\ntrain: {start_from: old/3}\n"
            "model: {function: 'net.py:build', weights: weights}\n"
        )
        monkeypatch.chdir(folder)
        settings = settings_for(source=folder / "config.yaml")
        outputs.append(compile_pipeline(settings) + json.dumps(manifests(settings)))
    assert outputs[0] == outputs[1]
    for unwanted in (str(tmp_path), str(MANIFESTS.parent), "open-sesame"):
        assert unwanted not in outputs[0]
    for wanted in ("photos", "out", "old/3", "weights"):
        assert f"/mnt/pixelgate/{wanted}" in outputs[0]


@pytest.mark.parametrize(
    ("overrides", "data", "workdir"),
    [
        ([], "/mnt/pixelgate/data", "/mnt/pixelgate/work"),
        (["data=digits", "workdir=w"], "digits", "/mnt/pixelgate/w"),
        (["data=/mnt/pixelgate/a b"], "/mnt/pixelgate/a b", "/mnt/pixelgate/work"),
    ],
)
def test_the_parameters_default_to_the_configuration(overrides, data, workdir):
    assert defaults(documents(*overrides)[0]) == {"data": data, "workdir": workdir}


def test_compiling_does_not_make_the_pods_workdir_here(tmp_path):
    documents(f"workdir={tmp_path}/work")
    assert not list(tmp_path.iterdir())


def test_a_path_off_the_volume_is_kept_with_a_warning(caplog):
    assert settings_for("data=/opt/images").config.data == "/opt/images"
    assert "/opt/images is not on the volume" in caplog.text


@pytest.mark.parametrize(
    ("override", "complaint"),
    [
        ("data=~/photos", "on this machine"),
        ("workdir=../work", "on this machine"),
        ("data=a$(HOME)", "as a variable"),
        ("tracking.mlflow_uri=https://me:secret@mlflow.example", "holds a credential"),
        ("tracking.mlflow_uri=https://mlflow.example/?token=abc", "holds a credential"),
        ("tracking.mlflow_uri=sqlite:///mlflow.db", "would vanish"),
        ("tracking.mlflow_uri=mlruns", "would vanish"),
        ("beam_args=[--s3_secret_access_key=abc]", "holds a credential"),
        ("model.function=missing.py:build", "cannot read missing.py"),
        ("train.device=gpu", "kubeflow.trainer.gpus is 0"),
        ("kubeflow.volume.claim=My Claim", "kubeflow.volume.claim cannot be"),
        ("kubeflow.secrets={TOKEN: abc123}", "kubeflow.secrets cannot be"),
        ("kubeflow.mysql.port=3307", "set host too"),
    ],
)
def test_what_cannot_work_on_a_cluster_is_refused(override, complaint):
    with pytest.raises(InputError, match=complaint):
        settings_for(override)


@pytest.mark.parametrize("line", ["# filler", 'x = {"a": "\\n"}', "# é 🙂 $"])
def test_the_longest_model_file_that_is_taken_fits_argos_variable(tmp_path, line):
    def is_refused(lines):
        (tmp_path / "net.py").write_text(f"{line}\n" * lines)
        try:
            accepted.append(settings_for(f"model.function={tmp_path}/net.py:build"))
        except InputError as error:
            return "Install the file in the image" in str(error)
        return False

    accepted = []
    assert 100 < bisect.bisect(range(10_000), False, key=is_refused) < 10_000
    # The driver's executor input, inside the pod's patch, twice inside Argo's template.
    longest = max((settings.as_parameter() for settings in accepted), key=len)
    patch = json.dumps({"args": [json.dumps({"settings": longest})]})
    assert len(json.dumps([patch, patch])) < 128 * 1024 - 20_000


@given(st.lists(st.sampled_from(["{", "{{$}}", "$(A)", "python3", "\\", '"', "\n", "é", "u"])))
def test_a_users_text_reaches_the_pod_as_text(parts):
    sent = Settings(config=Config(), image=IMAGE, model_source="".join(parts))
    assert not re.search(r"\{\{|\$|python3", sent.as_parameter())
    assert Settings.model_validate_json(sent.as_parameter()) == sent


@given(st.sets(st.from_regex(r"[aA][aA_-]{0,3}(a{30}[ab]{2})?", fullmatch=True)))
def test_names_become_distinct_kubernetes_names(names):
    slugs = {Settings(config=Config(name=name), image=IMAGE).slug for name in names}
    assert len(slugs) == len(names)
    assert all(re.fullmatch("[a-z0-9]([-a-z0-9]{0,29}[a-z0-9])?", slug) for slug in slugs)


def test_it_replaces_its_own_files_and_no_others(tmp_path):
    write_folder(tmp_path, {"a.yaml": "old"})
    write_folder(tmp_path, {"a.yaml": "new"})
    (tmp_path / "pipeline.yaml").write_text("name: mine\n")
    with pytest.raises(InputError, match="not from `pixelgate compile`"):
        write_folder(tmp_path, {"a.yaml": "newer", "pipeline.yaml": ""})
    assert (tmp_path / "pipeline.yaml").read_text() == "name: mine\n"
    assert (tmp_path / "a.yaml").read_text() == f"{HEADER}new"


def test_the_command_writes_the_example(tmp_path):
    def apart_from_the_sdk(folder):
        spec, platform = yaml.safe_load_all(Path(folder, "pipeline.yaml").read_bytes())
        del spec["sdkVersion"]
        for executor in spec["deploymentSpec"]["executors"].values():
            executor["container"]["command"] = executor["container"]["command"][-1].split("def ")[1]
        return spec, platform

    done = cli("compile", EXAMPLE / "flowers.yaml", "--image", IMAGE, "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "kustomization.yaml").exists()
    stale = f"cp {tmp_path}/pipeline.yaml {EXAMPLE}"
    assert apart_from_the_sdk(tmp_path) == apart_from_the_sdk(EXAMPLE), stale
