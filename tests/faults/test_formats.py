"""What a newer pixelgate stored is refused, and left as it is."""

import json

import numpy as np
import pytest

from pixelgate import InputError
from pixelgate.components.common.stored_formats import FORMAT
from pixelgate.components.images.files import WORKDIR_MARKER
from pixelgate.components.learning.ancestors import load_ancestor
from pixelgate.components.learning.checkpoints import Checkpoint, CheckpointFolder, Position
from pixelgate.components.registry.versions import RELEASE_FILE, file_digests
from tests.faults.commands import pixelgate
from tests.kubeflow.support import Pods

VERSION = "serving/classifier/1"


def make_newer(file):
    """Nothing else in a newer file need be as it is today."""
    assert json.loads(file.read_bytes())["format"] == FORMAT
    file.write_text(json.dumps({"format": FORMAT + 1}))


@pytest.mark.slow
@pytest.mark.parametrize("file", [WORKDIR_MARKER, f"{VERSION}/{RELEASE_FILE}"])
def test_every_command_refuses_a_newer_workdir_or_version(file, published, workdir_copy):
    make_newer(workdir_copy / file)
    before = file_digests(workdir_copy)
    for command in [
        ("run", "--data", published.data),
        ("status",),
        ("rollback",),
        ("predict", published.data),
        ("serve", "--host=127.0.0.1", "--port=0", "--rest-port=0"),
    ]:
        ended = pixelgate(*command, "--workdir", workdir_copy)
        assert ended.status == 2
        assert f"A newer pixelgate wrote {workdir_copy}" in ended.json["error"]
    with pytest.raises(InputError, match="A newer pixelgate wrote"):
        Pods("run", published.data, workdir_copy).launch("ExampleGen")
    assert file_digests(workdir_copy) == before


def test_training_does_not_start_from_a_newer_model(workdir_copy):
    make_newer(workdir_copy / VERSION / "assets.extra/model_info.json")
    with pytest.raises(InputError, match=f"A newer pixelgate wrote .*{VERSION}"):
        load_ancestor(workdir_copy / VERSION)


def test_a_newer_checkpoint_is_not_taken_for_a_damaged_one(tmp_path):
    folder = CheckpointFolder(tmp_path, keep=2)
    folder.save(Checkpoint(["a"], np.arange(2), [], position=Position(format=FORMAT + 1)))
    [file] = tmp_path.iterdir()
    for read in (folder.newest, lambda: load_ancestor(file)):
        with pytest.raises(InputError, match=f"A newer pixelgate wrote .*{file.name}"):
            read()
    assert file.exists()
