"""Turns the DAG into pipeline.yaml: a Kubeflow task for each TFX node, on one shared volume.

TFX's own Kubeflow runner targets Vertex, and open-source Kubeflow rejects its output.
"""

from collections.abc import Callable
from typing import Any

from google.protobuf.json_format import MessageToDict
from kfp import dsl
from ml_metadata.proto import ConnectionConfig
from pydantic.alias_generators import to_snake

from pixelgate.components.evaluator import STEP as EVALUATOR
from pixelgate.components.pusher import STEP as PUSHER
from pixelgate.pipeline.dag import create_pipeline
from pixelgate.pipeline.kubeflow import tasks
from pixelgate.pipeline.kubeflow.pods import VERDICT, kubernetes_spec, resource_spec, task_resources
from pixelgate.pipeline.kubeflow.settings import Settings
from pixelgate.pipeline.kubeflow.yaml_text import to_yaml

_FUNCTIONS: dict[str, Callable] = {EVALUATOR.name: tasks.evaluate, PUSHER.name: tasks.push}
# Argo counts the maximum from the first attempt's start. The SDK allows an hour at most, which
# would leave a longer training without retries.
_BACKOFF = {"backoffDuration": "30s", "backoffFactor": 1, "backoffMaxDuration": f"{30 * 86400}s"}


def compile_pipeline(settings: Settings) -> str:
    spec = MessageToDict(_graph(settings).pipeline_spec)
    platform = {}
    for task in spec["root"]["dag"]["tasks"].values():
        label = spec["components"][task["componentRef"]["name"]]["executorLabel"]
        name, retries = task["taskInfo"]["name"], settings.config.kubeflow.retries
        if retries and name != VERDICT:
            task["retryPolicy"] = {"maxRetryCount": retries, **_BACKOFF}
        resources = task_resources(settings.config, name)
        container = spec["deploymentSpec"]["executors"][label]["container"]
        container["resources"] = resource_spec(resources)
        platform[label] = kubernetes_spec(settings, resources)
    platforms = {"platforms": {"kubernetes": {"deploymentSpec": {"executors": platform}}}}
    return to_yaml(spec, platforms)


def _graph(settings: Settings) -> Any:
    config = settings.config
    # With the default metadata, TFX would make the pods' workdir on this machine.
    nodes = create_pipeline(config, ConnectionConfig()).components

    def add_task(step: str, function: Callable, /, **arguments: Any) -> dsl.PipelineTask:
        component = dsl.component(function, base_image=settings.image, install_kfp_package=False)
        # With no display name: Kubeflow 2.5 files outputs under that, and looks under this one.
        component.component_spec.name = to_snake(step).replace("_", "-")
        # Kubeflow's cache would miss new images under the same path. TFX's, with our key, stays on.
        return component(**arguments).set_caching_options(False)

    @dsl.pipeline(name=settings.pipeline_name, description=f"Keeps {config.name} fresh.")
    def graph(data: str = str(config.data), workdir: str = str(config.workdir)) -> None:
        added: dict[str, dsl.PipelineTask] = {}
        for node in nodes:
            task = add_task(
                node.id,
                _FUNCTIONS.get(node.id, tasks.plain),
                step=node.id,
                run_id=dsl.PIPELINE_JOB_ID_PLACEHOLDER,
                data=data,
                workdir=workdir,
                settings=settings.as_parameter(),
            )
            added[node.id] = task.after(*(added[before.id] for before in node.upstream_nodes))
        if config.kubeflow.fail_on_rejection:
            add_task(VERDICT, tasks.verdict, outcome=added[PUSHER.name].outputs["Output"])

    return graph
