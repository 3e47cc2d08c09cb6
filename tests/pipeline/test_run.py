"""The whole pipeline, in this process."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_metadata import MetadataStore
from tfx import v1 as tfx

import pixelgate
from pixelgate.components import STEPS, Evaluator, ExampleGen, Pusher, Trainer, Transform
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.registry.versions import file_digests
from pixelgate.pipeline.runner.launch import Launcher
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.status import read_status
from tests.support import CLASSES, digits, encode, quick_config, write_folders


def run_and_list_steps(config, caplog):
    """The result, and the steps that did their work afresh."""
    caplog.clear()
    with caplog.at_level(logging.INFO, "pixelgate"):
        result = pixelgate.run(config)
    steps = [record.finished for record in caplog.records if hasattr(record, "finished")]
    return result, [step.name for step in steps if not step.cached]


def test_a_first_run_publishes_version_one(published):
    result = published.result
    assert (result.outcome, result.version) == ("pushed", 1)
    assert result.model_dir == published.workdir / "serving/classifier/1"
    assert result.classes == sorted(CLASSES)
    assert result.accuracy > 0.9
    assert result.report.is_file()


def test_lineage_is_recorded_with_standard_artifact_types(published):
    config = pixelgate.create_pipeline(quick_config(published.data, published.workdir))
    store = MetadataStore(config.metadata_connection_config)
    assert {artifact.type for artifact in store.get_artifacts()} == {
        *("Examples", "ExampleAnomalies", "TransformGraph", "Model", "ModelRun"),
        *("HyperParameters", "ModelEvaluation", "ModelBlessing", "PushedModel"),
    }


def test_only_what_depends_on_a_change_reruns(tmp_path, caplog):
    data = write_folders(tmp_path / "data")
    config = quick_config(data, tmp_path / "work")
    pixelgate.run(config)

    (data / "one/0060.png").touch()
    result, fresh = run_and_list_steps(config, caplog)
    assert (result.outcome, result.version) == ("unchanged", 1)
    assert fresh == ["Reviewer", "Evaluator", "Pusher"]

    reseeded = quick_config(data, tmp_path / "work", "train.seed=1")
    assert run_and_list_steps(reseeded, caplog)[1] == [
        step.name for step in STEPS if step.name not in ("ExampleGen", "Transform")
    ]

    (data / "one/0060.png").rename(data / "two/0060.png")
    result, fresh = run_and_list_steps(config, caplog)
    assert fresh == [step.name for step in STEPS]
    assert result.outcome != "unchanged"


def test_the_same_images_as_arrays_are_the_same_model(workdir_copy, tmp_path):
    images, labels = digits()
    np.savez(tmp_path / "digits.npz", x=images[::-1], y=np.array(CLASSES)[labels][::-1])
    result = pixelgate.run(quick_config(tmp_path / "digits.npz", workdir_copy))
    assert (result.outcome, result.version) == ("unchanged", 1)


@pytest.mark.slow
def test_a_copied_workdir_stands_alone_and_survives_retention(published, workdir_copy, caplog):
    original = file_digests(published.workdir)
    tight = ["retention.runs=1", "retention.artifacts=1"]
    workdir = Workdir(workdir_copy, "classifier")
    worse = quick_config(published.data, workdir_copy, *tight, "train.learning_rate=1e-9")
    for fresh_steps in (7, 3):
        result, fresh = run_and_list_steps(worse, caplog)
        assert (result.outcome, result.version, len(fresh)) == ("rejected", 1, fresh_steps)
        assert result.model_dir == workdir.serving / "1"
    for parent in (workdir.checkpoints, workdir.tensorboard, *workdir.artifacts.glob("*/*")):
        assert len(list(parent.iterdir())) == 1

    # Retention goes by folders, while ML Metadata goes on listing what it deleted.
    shutil.rmtree(workdir.artifacts / "Trainer/model")
    result, fresh = run_and_list_steps(worse, caplog)
    assert (result.outcome, fresh) == ("rejected", ["Reviewer", "Trainer", "Evaluator", "Pusher"])
    assert file_digests(published.workdir) == original


def test_a_loss_that_is_not_finite_names_its_step_and_publishes_nothing(published, tmp_path):
    config = quick_config(published.data, tmp_path, "train.learning_rate=1e30")
    with pytest.raises(pixelgate.PixelgateError, match=r"not finite at step \d"):
        pixelgate.run(config)
    status = read_status(Workdir(tmp_path, "classifier"))
    assert (status.version, [run.outcome for run in status.runs]) == (None, ["failed"])


def test_a_copy_of_a_training_image_is_never_scored(published, tmp_path):
    data = tmp_path / "data"
    shutil.copytree(published.data, data / "train")
    images, labels = digits(per_class=70)
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        if number % 70 >= 58:  # Two of each twelve are in train too.
            (data / "test" / CLASSES[label]).mkdir(parents=True, exist_ok=True)
            (data / "test" / CLASSES[label] / f"{number}.png").write_bytes(encode(image))
    config = quick_config(data, tmp_path / "work", "images.validation_share=0")
    assert pixelgate.run(config).test_images == 30


@pytest.mark.slow
def test_two_runs_on_one_workdir_take_turns(published, tmp_path):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(pixelgate.run, [quick_config(published.data, tmp_path)] * 2))
    assert sorted(result.outcome for result in results) == ["pushed", "unchanged"]


def test_a_step_whose_inputs_are_missing_fails(published, workdir_copy):
    launcher = Launcher(pixelgate.create_pipeline(quick_config(published.data, workdir_copy)), "x")
    with pytest.raises(pixelgate.PixelgateError, match="Trainer did not run"):
        launcher.launch("Trainer")


@pytest.mark.slow
def test_the_components_work_in_a_pipeline_of_the_users_own(published, tmp_path):
    serving = tmp_path / "served"
    example_gen = ExampleGen(published.data)
    examples = example_gen.outputs["examples"]
    statistics = tfx.components.StatisticsGen(examples)
    transform = Transform(examples)
    trainer = Trainer(examples, transform.outputs["transform_graph"], train=TrainOptions(epochs=4))
    evaluator = Evaluator(examples, trainer.outputs["model"], serving_dir=serving)
    pusher = Pusher(trainer.outputs["model"], evaluator.outputs["blessing"], serving_dir=serving)
    metadata = tfx.orchestration.metadata.sqlite_metadata_connection_config(f"{tmp_path}/mlmd.db")
    tfx.orchestration.LocalDagRunner().run(
        tfx.dsl.Pipeline(
            "mine",
            str(tmp_path / "root"),
            metadata,
            [example_gen, statistics, transform, trainer, evaluator, pusher],
            beam_pipeline_args=["--runner=FnApiRunner", "--sdk_container_image=unused"],
        )
    )
    assert (serving / "1/saved_model.pb").is_file()
