"""Drift, the picks, what is written for a person to label, and `pixelgate triage`."""

import json
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from pixelgate import InputError
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.baseline import Baseline, Spread
from pixelgate.components.model.warmup import WARMUP_FILE
from pixelgate.components.registry.versions import Version, served_version
from pixelgate.components.serving.triage import handover
from pixelgate.components.serving.triage.assessment import triage
from pixelgate.components.serving.triage.drift import find_drift
from pixelgate.components.serving.triage.picks import choose_picks
from pixelgate.components.serving.triage.request_log import read_request_logs
from pixelgate.pipeline.workdir.labelled import newest_labelled
from pixelgate.pipeline.workdir.layout import Workdir
from tests.support import CLASSES, cli, digits, encode
from tests.webhook import webhook  # noqa: F401

LABELLED = digits()[0]
UNSEEN = digits(per_class=120)[0].reshape(3, 120, 8, 8)[:, 60:].reshape(-1, 8, 8)


def named(images, prefix=""):
    return [(f"{prefix}{number}.png", encode(image)) for number, image in enumerate(images)]


@pytest.fixture(scope="module")
def assess(published):
    workdir = Workdir.published(published.workdir)
    version, labelled = served_version(workdir.serving), newest_labelled(workdir)
    return lambda images, picks=10: triage(version, images, labelled, picks)


def test_darker_images_have_drifted_and_the_models_own_have_not(assess):
    assert not assess(named(LABELLED)).drifted
    found = assess(named(UNSEEN // 3))
    assert found.drifted
    assert "darker" in found.changes["brightness"]


def test_no_copy_is_picked_and_a_bad_file_is_named(assess):
    new = named(UNSEEN[:5], "new")
    copies = [(f"again-{path}", encode(UNSEEN[0], "BMP")) for path, _ in new]
    bad = [("cut.png", new[0][1][:50]), ("gone.png", UnreadableImageError("no such file"))]
    found = assess([*new, *copies, *named(LABELLED[:20]), *bad])
    assert sorted(pick.path for pick in found.picks) == [path for path, _ in new]
    assert (found.images, found.copies, found.already_labelled) == (30, 5, 20)
    assert list(found.skipped) == ["cut.png", "gone.png"]


def test_without_images_or_a_baseline_it_says_why(assess, published, tmp_path):
    with pytest.raises(InputError, match=r"no image to triage. a\.png: the file is empty"):
        assess([("a.png", b"")])
    with pytest.raises(InputError, match="holds no baseline"):
        triage(Version(1, tmp_path), named(UNSEEN), [], 1)


def drift_in(images, shift=0.0, shares=(0.5, 0.3, 0.2), seed=0):
    """A baseline of 300 images, and then `images` more whose measures are `shift` deviations up."""
    random = np.random.default_rng(seed)
    before = {name: random.normal(size=300) for name in ("distance", "confidence", "brightness")}
    baseline = Baseline(
        threshold=np.quantile(before["distance"], 0.98),
        answers=random.multinomial(300, [0.5, 0.3, 0.2]).tolist(),
        measures={name: Spread.of(values) for name, values in before.items()},
    )
    now = {name: random.normal(shift, size=images) for name in before}
    return dict(find_drift(baseline, CLASSES, random.choice(3, images, p=shares), now))


@pytest.mark.parametrize("images", [1, 10, 200, 20_000])
def test_ordinary_images_raise_no_alarm_however_few_or_many(images):
    assert sum(bool(drift_in(images, seed=seed)) for seed in range(40)) == 0


def test_drift_is_named_but_a_surer_model_is_none():
    assert set(drift_in(200, shift=1.5)) == {"unfamiliar", "distance", "brightness"}
    assert "'two' from" in drift_in(200, shares=(0.2, 0.2, 0.6))["classes"]


def test_picks_are_unsure_and_spread_over_the_kinds_of_image():
    random = np.random.default_rng(0)
    kinds = np.arange(400) % 8
    embeddings = np.eye(8)[kinds] + random.normal(0, 0.01, (400, 8))
    doubts = np.array([1, 0.9, 0.8, 0.7, 0, 0, 0, 0])[kinds]
    assert sorted(kinds[choose_picks(embeddings, doubts, 4)]) == [0, 1, 2, 3]


@settings(max_examples=20)
@given(images=st.integers(0, 230), count=st.integers(0, 250), scale=st.sampled_from([0, 1]))
def test_as_many_are_picked_as_can_be_and_none_twice(images, count, scale):
    random = np.random.default_rng(0)
    embeddings, doubts = scale * random.normal(size=(images, 4)), scale * random.random(images)
    picks = choose_picks(embeddings, doubts, count)
    assert len(set(picks)) == len(picks) == min(images, count)


def test_picks_are_written_as_model_labelled_and_stay_inside_their_folder(assess, tmp_path):
    images = [("a/x.tif", encode(UNSEEN[0], "TIFF")), ("b/x.tif", encode(UNSEEN[1], "TIFF"))]
    picks = [pick.model_copy(update={"label": "../<up>"}) for pick in assess(images).picks]
    handover.write_folders(tmp_path / "folders", picks, images, "digits", 1)
    written = list(tmp_path.glob("folders/*/*.tif"))
    assert sorted(path.read_bytes() for path in written) == sorted(file for _, file in images)
    assert "model-labelled" in (tmp_path / "folders/MODEL-LABELLED.txt").read_text()

    handover.write_label_studio(studio := tmp_path / "studio", picks, images, "d", 1, ["../<up>"])
    tasks = json.loads((studio / "tasks.json").read_text())
    shown = [studio / task["data"]["image"].partition("?d=")[2] for task in tasks]
    assert [path.read_bytes()[:4] for path in shown] == [b"\x89PNG"] * 2
    [prediction] = tasks[0]["predictions"]
    assert prediction["model_version"].startswith("model-labelled")
    choices = ElementTree.parse(studio / "labeling-config.xml").iter("Choice")
    assert [each.get("value") for each in choices] == prediction["result"][0]["value"]["choices"]


def test_a_request_log_gives_the_images_of_every_signature(published, tmp_path):
    whole = (published.result.model_dir / WARMUP_FILE).read_bytes()  # It is such a log.
    (tmp_path / "a").write_bytes(whole)
    (tmp_path / "b").write_bytes(whole[:-9])
    images = [file for _, file in read_request_logs([tmp_path])]
    assert images[:2] == images[2:4] == images[4:6]
    assert [type(each) for each in images[6:]] == [bytes] * 4 + [UnreadableImageError]


@pytest.mark.slow
def test_the_command_alerts_on_drift_and_copies_its_picks(workdir_copy, tmp_path, webhook):  # noqa: F811
    shutil.rmtree(workdir_copy / "pipelines")
    log = PredictionLog()
    files = [file for _, file in named(UNSEEN // 3)]
    log.predict_log.request.inputs["image_bytes"].CopyFrom(tf.make_tensor_proto(files))
    with tf.io.TFRecordWriter(str(tmp_path / "requests")) as writer:
        writer.write(log.SerializeToString())
    options = ["--workdir", workdir_copy, "--pick", 7, "--folders", tmp_path / "picks", "--json"]
    found = json.loads(cli("triage", tmp_path / "requests", "--request-log", *options).stdout)
    assert (found["drifted"], found["images"], len(found["picks"])) == (True, len(files), 7)
    assert len(list(tmp_path.glob("picks/*/*.png"))) == 7
    [alert] = webhook.alerts
    assert "darker" in alert["message"]
    assert "is not empty" in cli("triage", tmp_path / "requests", *options).stderr


def test_a_name_that_is_not_utf_8_can_be_picked(assess):
    name = os.fsdecode(b"caf\xe9.png")
    found = assess([(name, encode(UNSEEN[0])), (name, b"")]).model_dump()
    assert found["picks"][0]["path"] == name
    assert list(found["skipped"]) == [name]
