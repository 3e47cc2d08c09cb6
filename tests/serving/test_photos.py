"""Clients that use nothing of ours get the Evaluator's answers for real photos."""

import io
import json
import shutil
import subprocess
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image

import pixelgate
from pixelgate.components.evaluator.metrics import Answers
from pixelgate.components.evaluator.scoring import Evidence, Scorer
from tests.serving.servers import Server, b64, serve
from tests.support import SHARED, encode, needs_shared, quick_config

pytestmark = [pytest.mark.slow, needs_shared]


class Flowers(NamedTuple):
    server: Server
    files: list[bytes]
    answers: Answers


@pytest.fixture(scope="module")
def flowers(tmp_path_factory):
    root = tmp_path_factory.mktemp("flowers")
    shutil.unpack_archive(SHARED / "data/photos-flowers.tar.gz", root)
    data, workdir = root / "flower_photos", root / "work"
    cheap = ["model.name=small-cnn", "images.size=32", "train.batch_size=32"]
    result = pixelgate.run(quick_config(data, workdir, *cheap))
    [examples] = workdir.glob("pipelines/classifier/artifacts/ExampleGen/examples/*")
    evidence = Evidence(examples, served=None, names={})
    rows = evidence.untrained_test_rows(result.model_dir)
    with closing(Scorer(result.model_dir, evidence, "Scoring")) as scorer:
        answers = scorer.score(rows)
    assert len(answers.rows) == result.test_images
    files = [(data / name).read_bytes() for name in evidence.table.names[rows]]
    with serve(result.model_dir.parent, max_bytes=10**8) as server:
        yield Flowers(server, files, answers)


def assert_same(answers, labels, probabilities):
    assert labels == [answers.classes[index] for index in answers.predictions]
    np.testing.assert_allclose(probabilities, answers.probabilities, atol=1e-5)


def test_the_stubs(flowers):
    outputs = flowers.server.predict(flowers.files).outputs
    labels = [label.decode() for label in outputs["label"].string_val]
    assert_same(flowers.answers, labels, tf.make_ndarray(outputs["probabilities"]))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_curl(flowers):
    url = f"{flowers.server.rest}/v1/models/classifier:predict"
    body = json.dumps({"inputs": list(map(b64, flowers.files))}).encode()
    printed = subprocess.check_output(["curl", "-s", "--data-binary", "@-", url], input=body)
    outputs = json.loads(printed)["outputs"]
    assert_same(flowers.answers, outputs["label"], outputs["probabilities"])


def whole_blocks(file):
    """Cropped so that JPEG cuts it into the same blocks either way up, and loses the same."""
    photo = np.asarray(Image.open(io.BytesIO(file)))
    return photo[: photo.shape[0] // 16 * 16, : photo.shape[1] // 16 * 16]


def test_a_photo_stored_sideways_gets_the_upright_answer(flowers):
    def ask(turns, orientation):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        photos = (np.rot90(whole_blocks(file), turns) for file in flowers.files[::4])
        files = [encode(photo, "JPEG", quality=95, exif=exif) for photo in photos]
        return tf.make_ndarray(flowers.server.predict(files).outputs["probabilities"])

    upright, tagged, untagged = ask(0, 1), ask(1, 6), ask(1, 1)
    assert np.abs(tagged - upright).max() < 0.05 < 0.15 < np.abs(untagged - upright).max()
