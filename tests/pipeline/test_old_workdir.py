"""A workdir that 0.2.1 wrote answers every command. Each later release must keep this true."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

import pixelgate
from pixelgate.components.common.stored_formats import FORMAT
from pixelgate.components.conversion.convert import convert
from pixelgate.components.conversion.source import Source
from pixelgate.components.images.files import WORKDIR_MARKER
from pixelgate.components.learning.checkpoints import Checkpoint
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.options import FILE_NAMES
from pixelgate.components.registry.versions import file_digests, served_version, withdrawn_models
from pixelgate.pipeline.workdir import labelled
from pixelgate.pipeline.workdir.layout import Workdir
from tests.old_release import INTERRUPTED, INTERRUPTED_AT, ROLLED_BACK
from tests.serving.servers import serve
from tests.support import cli, json_lines, quick_config

pytestmark = pytest.mark.slow


def answer(*arguments):
    ended = cli(*arguments, "--json")
    assert ended.returncode == 0, ended.stderr
    return json_lines(ended.stdout)


def states(workdir):
    [status] = answer("status", "--workdir", workdir)
    return [(each["version"], each["state"]) for each in status["versions"]]


def newest_weights(workdir):
    newest = max(workdir.rglob("step-*.npz"), key=lambda path: path.stat().st_mtime_ns)
    weights = Checkpoint.from_bytes(newest.read_bytes()).weights
    return np.concatenate([weight.ravel() for weight in weights])


def test_status_predict_and_rollback(old_release, old_workdir):
    assert states(old_workdir) == [(3, "served"), (2, "rolled back"), (1, "kept")]
    [prediction] = answer("predict", old_release.data / "one/0060.png", "--workdir", old_workdir)
    assert prediction["label"] == "one"
    answer("rollback", 2, "--workdir", old_workdir)
    assert states(old_workdir)[0] == (4, "served")
    assert withdrawn_models(old_workdir / "serving/classifier") == {}


def test_an_old_version_is_served_and_exported(old_release, old_workdir, tmp_path):
    base = old_workdir / "serving/classifier"
    with serve(base) as server, pixelgate.Client.connect(server.rest) as client:
        prediction = client.classify(old_release.data / "one/0060.png")
    assert (prediction.label, prediction.unfamiliar) == ("one", None)
    examples = labelled.test_images_of(Workdir.published(old_workdir), served_version(base))
    with closing(Source(base / "3")) as source:
        for kind, name in FILE_NAMES.items():
            trial = convert(source, kind, tmp_path / name, examples, None)
            assert trial.accuracy == trial.original_accuracy > 0.9


def test_the_same_data_is_unchanged_and_no_version_is_rewritten(old_release, old_workdir):
    before = file_digests(old_workdir / "serving/classifier/3")
    result = pixelgate.run(quick_config(old_release.data, old_workdir))
    assert (result.outcome, result.version, result.resumed_from_step) == ("unchanged", 3, 40)
    assert file_digests(old_workdir / "serving/classifier/3") == before
    assert json.loads((old_workdir / WORKDIR_MARKER).read_bytes())["format"] == FORMAT


def test_a_rollback_still_holds_once_the_versions_folder_is_gone(old_release, old_workdir):
    serving = old_workdir / "serving/classifier"
    info = ModelInfo.read(serving / "2")
    shutil.rmtree(serving / "2")
    assert withdrawn_models(serving)[info.model_id].is_repeated_by(info)
    assert info.recipe == {"model.name": "mlp", "train.max_steps": 40}
    result = pixelgate.run(quick_config(old_release.data, old_workdir, *ROLLED_BACK))
    assert result.outcome == "rejected"
    assert "version 2, which was rolled back" in result.reason


def test_an_interrupted_training_ends_as_it_would_have(old_release, old_workdir):
    result = pixelgate.run(quick_config(old_release.data, old_workdir, *INTERRUPTED))
    assert result.resumed_from_step == INTERRUPTED_AT
    assert np.array_equal(newest_weights(old_workdir), newest_weights(old_release.resumed))
