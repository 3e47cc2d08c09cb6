"""The compiled pipeline at work: whole on Kubeflow's own local runner, and step by step."""

import time

import numpy as np
import pytest
from kfp import components, dsl

from pixelgate import InputError, PixelgateError
from pixelgate.components.model.session import SessionModel
from pixelgate.pipeline.kubeflow import step, tasks
from pixelgate.pipeline.kubeflow.compiler import compile_pipeline
from pixelgate.pipeline.kubeflow.views import show_evaluation, show_result
from pixelgate.pipeline.workdir.history import recent_runs
from pixelgate.pipeline.workdir.layout import Workdir
from tests.kubeflow.support import BEFORE_TRAINING, STEPS, Pods, settings_for
from tests.support import CLASSES, QUICK, digits, encode, with_two_classes_swapped, write_folders
from tests.webhook import SECRET

pytestmark = pytest.mark.filterwarnings("ignore:.*non-Python base image")

OWN_MODEL = """
import keras

def build(shape, classes):
    assert "{{$}} $(HOME) python3" == "{" + "{$}} $" + "(HOME) python" + "3"
    layers = keras.layers
    return keras.Sequential([keras.Input(shape), layers.Flatten(), layers.Dense(classes)])
"""


def answers(model_dir):
    return SessionModel(model_dir).run("pixels", {"pixels": digits()[0][..., None]})[
        "probabilities"
    ]


def shown(evaluator, folder):
    metrics, matrix = dsl.Metrics(), dsl.ClassificationMetrics()
    show_evaluation(None, evaluator, metrics, matrix, dsl.HTML(uri=str(folder / "report")))
    return metrics.metadata, matrix.metadata["confusionMatrix"], (folder / "report").read_text()


@pytest.fixture
def on_local_runner(tmp_path, monkeypatch):
    local = pytest.importorskip("kfp.local", reason="this kfp has no local runner")
    # Back to "not initialised" afterwards, or compiling would run the tasks.
    monkeypatch.setattr(local.config.LocalExecutionConfig, "instance", None)
    (tmp_path / "pipeline.yaml").write_text(compile_pipeline(settings_for(*QUICK)))
    pipeline = components.load_component_from_file(str(tmp_path / "pipeline.yaml"))
    local.init(local.SubprocessRunner(use_venv=False), pipeline_root=str(tmp_path / "kfp"))
    return lambda data: pipeline(data=str(data), workdir=str(tmp_path / "work"))


@pytest.mark.slow
def test_kubeflows_runner_publishes_what_a_local_run_does(on_local_runner, published, tmp_path):
    on_local_runner(published.data)
    version = tmp_path / "work/serving/classifier/1"
    np.testing.assert_allclose(answers(version), answers(published.result.model_dir), atol=1e-5)
    [summary] = tmp_path.glob("kfp/*/pusher/summary")
    assert summary.read_text().startswith("# Published")
    [report] = tmp_path.glob("kfp/*/evaluator/report")
    assert "<html" in report.read_text()
    # TensorFlow Serving runs as another user.
    assert all(path.stat().st_mode & 0o004 for path in [version.parent, *version.rglob("*")])


@pytest.mark.slow
def test_the_reviewers_stop_is_told_as_a_rejection(
    on_local_runner, workdir_copy, published, webhook
):
    tmp_path = workdir_copy.parent
    with pytest.raises(RuntimeError, match="verdict"):
        on_local_runner(with_two_classes_swapped(published.data, tmp_path / "data"))
    [alert] = webhook.alerts
    assert alert["title"] == "pixelgate classifier: rejected"
    assert "Version 1 is still served." in alert["message"]
    [summary] = tmp_path.glob("kfp/*/pusher/summary")
    [report] = tmp_path.glob("kfp/*/evaluator/report")
    assert summary.read_text().startswith("# Rejected") and "<html" in report.read_text()
    assert SECRET not in (tmp_path / "pipeline.yaml").read_text()


@pytest.mark.slow
def test_broken_data_fails_the_run(on_local_runner, tmp_path, capsys, webhook):
    data = write_folders(tmp_path / "data", per_class=5)
    for image in data.glob("one/*"):
        image.write_bytes(b"not an image")
    with pytest.raises(RuntimeError, match="example-gen"):
        on_local_runner(data)
    assert "Error: " in capsys.readouterr().out
    assert [alert["type"] for alert in webhook.alerts] == ["failure"]
    assert not list(tmp_path.glob("work/serving/*/*"))


def test_it_retrains_only_for_new_images_and_gates_against_the_served_model(tmp_path):
    data, workdir = write_folders(tmp_path / "data", per_class=50), tmp_path / "work"
    first = Pods("first", data, workdir)
    first.launch(*STEPS)
    assert first.result.outcome == "pushed"

    again = Pods("again", data, workdir, "retention.versions=9")
    cached = {step for step, done in again.launch(*STEPS).items() if done.cached}
    assert cached == set(STEPS) - {"Reviewer", "Evaluator", "Pusher"}
    assert again.result.outcome == "unchanged"

    for number, (image, label) in list(enumerate(zip(*digits(per_class=60), strict=True)))[5::6]:
        (data / CLASSES[label] / f"new-{number}.png").write_bytes(encode(np.roll(image, 1)))
    steps = Pods("grown", data, workdir).launch(*STEPS)
    assert not steps["Trainer"].cached
    metrics, matrix, _ = shown(steps["Evaluator"], tmp_path)
    assert metrics["served_version"] == 1 and "served_accuracy" in metrics
    assert [spec["displayName"] for spec in matrix["annotationSpecs"]] == sorted(CLASSES)
    counts = np.array([row["row"] for row in matrix["rows"]])
    assert counts.trace() / metrics["test_images"] == pytest.approx(metrics["accuracy"])


def test_a_users_model_reaches_the_pods_and_its_rejection_is_plain(published, tmp_path, webhook):
    (tmp_path / "net.py").write_text(OWN_MODEL)
    untrained = (f"model.function={tmp_path}/net.py:build", "train.learning_rate=1e-9")
    run = Pods("run", published.data, tmp_path / "work", *untrained)
    (tmp_path / "net.py").unlink()
    steps = run.launch(*STEPS)
    result = run.result
    assert (result.outcome, result.parameters) == ("rejected", 65 * 3)
    assert [alert["type"] for alert in webhook.alerts] == ["warning"]

    metrics, _, report = shown(steps["Evaluator"], tmp_path)
    assert metrics["passed_gate"] == 0 and None not in metrics.values()
    assert "rejected" in report.lower()
    show_result(result, dsl.Markdown(uri=str(tmp_path / "summary")))
    assert (tmp_path / "summary").read_text().startswith("# Rejected")
    with pytest.raises(SystemExit, match="Rejected"):
        tasks.verdict(result.outcome)


def test_weights_that_are_only_on_the_volume_are_not_taken_for_a_repository(tmp_path, monkeypatch):
    monkeypatch.setattr(step, "MOUNT", tmp_path)
    monkeypatch.setattr(step, "Run", lambda run_id, settings, *_: settings.config)
    (tmp_path / "weights/small").mkdir(parents=True)
    with Pods("run", "digits", "work", "model.weights=weights/small").open() as config:
        assert config.model.weights == str(tmp_path / "weights/small")


def test_a_tuner_that_finds_no_gpu_fails_and_the_steps_before_need_none(
    published, tmp_path, monkeypatch
):
    monkeypatch.setattr("tensorflow.config.list_physical_devices", lambda kind: [])
    run = Pods("run", published.data, tmp_path, "kubeflow.trainer.gpus=1", "tune.trials=2")
    run.launch("ExampleGen", "Reviewer", "Transform")
    with pytest.raises(InputError, match="finds no GPU"):
        run.launch("Tuner")


def test_a_run_id_that_was_not_filled_in_is_refused(published, tmp_path):
    with pytest.raises(PixelgateError, match=r"2\.5 or newer"):
        Pods(dsl.PIPELINE_JOB_ID_PLACEHOLDER, published.data, tmp_path).launch("ExampleGen")


def test_a_step_without_its_inputs_fails_though_tfx_returns(published, tmp_path):
    with pytest.raises(PixelgateError, match="Trainer did not run"):
        Pods("run", published.data, tmp_path).launch("Trainer")


def test_a_failed_step_can_be_retried_and_a_finished_one_is_not_repeated(tmp_path):
    data = write_folders(tmp_path / "data", per_class=10)
    for image in data.glob("one/*"):
        image.write_bytes(b"still being copied")
    run = Pods("run", data, tmp_path / "work")
    with pytest.raises(InputError):
        run.launch("ExampleGen")
    [(_, record)] = recent_runs(Workdir(tmp_path / "work", "classifier").reports)
    assert record.outcome == "failed"
    write_folders(data, per_class=10)
    first, second = (run.launch("ExampleGen")["ExampleGen"].outputs["examples"] for _ in range(2))
    assert first.id == second.id


@pytest.mark.slow
def test_a_pre_empted_trainer_resumes_on_retry(published, tmp_path):
    run = Pods("run", published.data, tmp_path, "train.max_steps=200", "train.checkpoint_steps=5")
    run.launch(*BEFORE_TRAINING)
    with run.start("Trainer") as process:
        while not list(tmp_path.glob("pipelines/*/checkpoints/*/step-*.npz")):
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    model_run = run.launch("Trainer")["Trainer"].outputs["model_run"]
    assert 0 < model_run.get_int_custom_property("resumed_from_step") < 200
