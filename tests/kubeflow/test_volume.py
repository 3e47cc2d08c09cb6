"""The shared volume as a pod finds it."""

import os
from pathlib import Path

import pytest

from pixelgate import InputError
from pixelgate.pipeline.kubeflow import volume


@pytest.fixture
def mount(tmp_path, monkeypatch):
    monkeypatch.setattr(volume, "MOUNT", tmp_path)
    monkeypatch.setattr(Path, "is_mount", lambda path: path == tmp_path)
    return tmp_path


def test_a_share_that_is_closed_to_the_pods_user_is_named_with_its_remedy(mount, monkeypatch):
    volume.check_workdir(mount / "work")
    monkeypatch.setattr(os, "access", lambda *_: False)  # No mode stops root, who may run this.
    with pytest.raises(InputError, match=rf"chown \d+:\d+ {mount}$"):
        volume.check_workdir(mount / "work")


def test_a_workdir_off_the_volume_is_refused(mount):
    with pytest.raises(InputError, match="would vanish"):
        volume.check_workdir(mount.parent / "work")


@pytest.mark.parametrize("in_the_image", [False, True])
def test_weights_are_kept_on_the_volume_unless_the_image_has_some(mount, monkeypatch, in_the_image):
    monkeypatch.setattr(os, "environ", {"HOME": str(mount / "home")})
    if in_the_image:
        (mount / "home/.cache/huggingface").mkdir(parents=True)
    volume.keep_downloads()
    expected = None if in_the_image else str(mount / ".cache/huggingface")
    assert os.environ.get("HF_HOME") == expected
