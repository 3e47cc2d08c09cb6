"""`publish.to`: servers elsewhere get each version whole, or not at all."""

import itertools
import json
import shutil

import pytest

import pixelgate
from pixelgate import InputError, PixelgateError
from pixelgate.components.common.buckets import StoreError
from pixelgate.components.registry.copies import GRAPH_FILE, copy_versions, destination
from pixelgate.components.registry.following import fetch_newest
from pixelgate.components.registry.versions import file_digests, file_names, list_versions
from pixelgate.pipeline.workdir.destination import copy_to_destination, set_destination
from pixelgate.pipeline.workdir.layout import Workdir
from tests.buckets.test_mirror import put
from tests.pusher.folders import models, push
from tests.support import cli, quick_config, write_folders

slow = pytest.mark.slow


@pytest.fixture
def workdir(tmp_path):
    workdir = Workdir(tmp_path / "work", "m")
    workdir.create()
    push(workdir.serving, "a", "b")
    return workdir


@pytest.fixture(params=["folder", pytest.param("s3", marks=slow), pytest.param("gs", marks=slow)])
def to(request, tmp_path):
    is_folder = request.param == "folder"
    return str(tmp_path / "out" if is_folder else request.getfixturevalue(request.param))


def test_the_newest_goes_first_and_only_a_releases_own_files_go(workdir, to):
    names = set(file_names(workdir.serving / "1"))
    (workdir.serving / "1/my notes.txt").write_text("private")
    assert copy_versions(workdir.serving, to) == [2, 1]
    assert destination(to, "m").versions() == {1: names, 2: names}
    assert copy_versions(workdir.serving, to) == []


def test_another_workdirs_versions_are_neither_replaced_nor_left_to_hide_ours(
    workdir, to, tmp_path
):
    copy_versions(workdir.serving, to)
    fresh = tmp_path / "fresh/m"
    for model in "xy":
        push(fresh, model)
        with pytest.raises(InputError, match="version 2 that this workdir did not publish"):
            copy_versions(fresh, to)
    assert destination(to, "m").read(2, GRAPH_FILE).startswith(b"b")


def test_a_folder_that_lost_a_file_is_made_whole(workdir, tmp_path):
    copy_versions(workdir.serving, str(tmp_path / "out"))
    (tmp_path / "out/m/2" / GRAPH_FILE).unlink()
    assert copy_versions(workdir.serving, str(tmp_path / "out")) == [2]
    assert list_versions(tmp_path / "out/m")[-1].is_intact()


def test_a_damaged_version_is_not_spread(workdir, tmp_path):
    (workdir.serving / "2" / GRAPH_FILE).write_text("cut")
    with pytest.raises(StoreError, match="Version 2 has changed"):
        copy_versions(workdir.serving, str(tmp_path / "out"))
    assert not list_versions(tmp_path / "out/m")


def test_a_rollback_whose_copy_failed_is_finished_and_goes_no_further(workdir, tmp_path):
    push(workdir.serving, "c")
    out = tmp_path / "out"
    set_destination(workdir, str(out))
    out.write_text("in the way")
    failed = cli("rollback", "--workdir", workdir.root)
    assert failed.returncode == 1 and "The same command" in failed.stderr
    out.unlink()
    done = cli("rollback", "--workdir", workdir.root, "--json")
    assert (json.loads(done.stdout)["version"], json.loads(done.stdout)["restores"]) == (4, 2)
    assert models(out / "m") == models(workdir.serving) == {4: "b", 3: "c", 2: "b", 1: "a"}


def test_the_data_is_no_place_for_copies(published, tmp_path):
    config = quick_config(published.data, tmp_path, f"publish.to={published.data}/models")
    with pytest.raises(InputError, match="inside the data"):
        pixelgate.run(config)


@slow
def test_wherever_the_store_dies_a_server_finds_no_half_version(workdir, s3, proxy, tmp_path):
    for moment in itertools.count():
        place, served = s3.child(str(moment)), tmp_path / f"served-{moment}"
        shutil.rmtree(workdir.serving / "1", ignore_errors=True)
        set_destination(workdir, str(place))
        proxy.revive()
        proxy.dies_at = lambda request, moment=moment: len(proxy.requests) == moment
        try:
            copy_to_destination(workdir)
            break
        except StoreError as error:
            assert "next run, finishes the copy" in str(error)
        proxy.revive()
        assert GRAPH_FILE not in destination(str(place), "m").versions().get(2, ())
        assert fetch_newest(place.child("m"), served) is None
        copy_to_destination(workdir)
        assert fetch_newest(place.child("m"), served) == 2
        assert file_digests(served / "2") == file_digests(workdir.serving / "2")
        assert all(name.startswith("m/2/") for name in place.listing())
    assert moment > 8


@slow
def test_a_follower_keeps_two_versions_and_takes_no_damaged_one(workdir, bucket, tmp_path):
    for model in "cde":
        push(workdir.serving, model)
        copy_versions(workdir.serving, str(bucket))
        fetch_newest(bucket.child("m"), tmp_path / "served")
    push(workdir.serving, "f")
    copy_versions(workdir.serving, str(bucket))
    put(bucket, {f"m/6/{GRAPH_FILE}": b"cut"})
    with pytest.raises(PixelgateError, match="not as it was published"):
        fetch_newest(bucket.child("m"), tmp_path / "served")
    assert models(tmp_path / "served") == {5: "e", 4: "d"}


@slow
def test_three_nights_from_a_bucket_to_a_bucket_and_a_rollback(s3, proxy, tmp_path):
    local = write_folders(tmp_path / "local")
    files = {name: (local / name).read_bytes() for name in file_names(local)}
    new = {name: files.pop(name) for name in list(files)[::36]}
    data, out = s3.child("photos"), s3.child("models")
    config = quick_config(data, tmp_path / "work", f"publish.to={out}")

    def night():
        proxy.fetched()
        outcome = pixelgate.run(config).outcome
        return outcome, [path.partition("/photos/")[2] for path in proxy.fetched() if "png" in path]

    put(data, files)
    assert night() == ("pushed", sorted(files))
    assert night() == ("unchanged", [])
    put(data, new)
    assert night() == ("pushed", sorted(new)) and len(new) == 5

    assert cli("rollback", "--workdir", tmp_path / "work").returncode == 0
    assert fetch_newest(out.child("classifier"), tmp_path / "served") == 3
    serving = tmp_path / "work/serving/classifier"
    assert models(tmp_path / "served") == {3: models(serving)[1]}
    assert set(out.child("classifier").listing()) == set(file_names(serving)) - {".lock"}
