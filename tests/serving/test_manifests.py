import json
import os
import re

import pytest
import yaml

from tests.kubernetes import MANIFESTS, cluster, render  # noqa: F401

pytestmark = pytest.mark.slow

SERVING = MANIFESTS / "serving"
KINDS = {"ConfigMap", "Deployment", "HorizontalPodAutoscaler", "PodDisruptionBudget", "Service"}


def overlay(folder, base, *components):
    def relative(name):
        return os.path.relpath(SERVING / name, folder)

    content = {"resources": [relative(base)], "components": list(map(relative, components))}
    (folder / "kustomization.yaml").write_text(yaml.safe_dump(content))
    return render(folder)


@pytest.fixture(scope="module")
def dry_run(cluster):  # noqa: F811
    """What the API server would store, by kind, in a namespace of the strictest pod security."""
    cluster.kubectl("create", "namespace", "strict")
    cluster.kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/warn=restricted")

    def apply(text):
        flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "-o=json"]
        done = cluster.kubectl("apply", "-n=strict", *flags, "-f-", input=text)
        return {item["kind"]: item for item in json.loads(done.stdout)["items"]}

    return apply


@pytest.mark.parametrize("parts", [["base"], ["gpu"], ["base", "batching"], ["gpu", "batching"]])
def test_a_real_api_server_accepts_the_manifests(dry_run, tmp_path, parts):
    objects = dry_run(overlay(tmp_path, *parts))
    assert set(objects) == KINDS
    template = objects["Deployment"]["spec"]["template"]
    [container] = template["spec"]["containers"]
    assert objects["Service"]["spec"]["type"] == "ClusterIP"
    assert objects["Service"]["spec"]["selector"] == template["metadata"]["labels"]
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == ("gpu" in parts)
    assert container["image"].endswith("-gpu") == ("gpu" in parts)
    assert ("--enable_batching=true" in container["args"]) == ("batching" in parts)
    named = re.findall(r"/etc/serving/(\S+)", " ".join(container["args"]))
    assert set(named) == set(objects["ConfigMap"]["data"])
    mounts = {mount["name"]: mount for mount in container["volumeMounts"]}
    assert mounts["pixelgate"]["readOnly"]


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("readinessProbe", "readyProbe", "unknown field"), ("Root: true", "Root: false", "NonRoot")],
)
def test_the_api_server_would_notice_a_mistake(dry_run, right, wrong, complaint):
    with pytest.raises(AssertionError, match=complaint):
        dry_run(render(SERVING / "base").replace(right, wrong))


@pytest.mark.parametrize("name", ["base", "gpu"])
def test_the_server_is_no_older_than_the_exporting_tensorflow(name):
    pinned = re.search(r"tensorflow/serving:(\d+)\.(\d+)", render(SERVING / name))
    constraints = (MANIFESTS.parent / "constraints.txt").read_text()
    exporting = re.findall(r"^tensorflow==(\d+)\.(\d+)", constraints, re.MULTILINE)
    assert tuple(map(int, pinned.groups())) >= max(tuple(map(int, v)) for v in exporting)


def test_batching_takes_a_large_request_and_splits_it():
    text = (SERVING / "batching/batching.config").read_text()
    sizes = {key: int(value) for key, value in re.findall(r"(\w+_size) { value: (\d+)", text)}
    assert sizes["max_execution_batch_size"] < 1024 <= sizes["max_batch_size"]
