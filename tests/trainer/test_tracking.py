import logging
import os
import socket
import subprocess
import time
from contextlib import suppress

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from pixelgate.components.learning.tracking import mlflow_run
from tests.trainer.jobs import history, result, train


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def events(folder):
    accumulator = EventAccumulator(str(folder))
    accumulator.Reload()
    return accumulator


def test_tensorboard_and_the_table_record_the_run(new_job):
    options = "tracking.run_name=trial", "tracking.log_steps=10", "tracking.activation_steps=40"
    job = train(new_job(*options, "model.name=activations", "model.activation=lrelu"))
    folder = result(job).tensorboard_dir
    assert folder.name.startswith("trial-")

    training, validation = events(folder / "train"), events(folder / "validation")
    assert [event.step for event in training.Tensors("loss")] == [10, 20, 30, 40]
    assert training.Graph().node
    for layer in range(1, 7):
        assert training.Tensors(f"activations/h{layer}")
        assert training.Tensors(f"heat_maps/h{layer}")
    assert validation.PluginTagToContent("hparams")
    steps = [row.step for row in history(job)]
    assert [event.step for event in validation.Tensors("accuracy")] == steps
    assert np.loadtxt(folder / "history.tsv")[:, 1].tolist() == steps


def test_a_tracker_that_is_down_loses_no_run(new_job, monkeypatch, caplog):
    monkeypatch.setattr(mlflow_run, "_SECONDS_TO_FINISH", 1)
    with caplog.at_level(logging.WARNING, "pixelgate"):
        job = train(new_job(f"tracking.mlflow_uri=http://127.0.0.1:{free_port()}"))
    assert (job.model_dir / "saved_model.pb").is_file()
    assert "MLflow" in caplog.text


@pytest.fixture
def mlflow_uri(tmp_path):
    if not (program := os.environ.get("MLFLOW_SERVER")):
        pytest.skip("MLFLOW_SERVER does not name an `mlflow` program")
    port = free_port()
    flags = f"--host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///mlflow.db"
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "PYTHONPATH": ""}
    server = subprocess.Popen(
        [program, "server", *flags.split()], cwd=tmp_path, env=environment, start_new_session=True
    )
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            break
        time.sleep(0.2)
    yield f"http://127.0.0.1:{port}"
    os.killpg(server.pid, 9)
    server.wait()


@pytest.mark.slow
def test_mlflow_gets_the_parameters_and_the_metrics(new_job, mlflow_uri):
    from mlflow import MlflowClient

    job = train(new_job(f"tracking.mlflow_uri={mlflow_uri}", "tracking.log_steps=10"))
    client = MlflowClient(mlflow_uri)
    [run] = client.search_runs([client.get_experiment_by_name("test").experiment_id])
    assert (run.info.status, run.data.params["train.steps"]) == ("FINISHED", "40")
    assert len(client.get_metric_history(run.info.run_id, "train_loss")) == 4
    assert run.data.metrics["validation_accuracy"] == history(job)[-1].validation_accuracy
