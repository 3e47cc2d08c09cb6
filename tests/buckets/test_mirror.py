"""Data in a bucket: what is fetched, and what the copy holds afterwards."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest

from pixelgate import InputError
from pixelgate.components.common import buckets
from pixelgate.components.common.buckets import StoreError
from pixelgate.components.example_gen import mirror
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.registry.versions import file_names
from tests.support import write_folders

pytestmark = pytest.mark.slow


def put(bucket, files):
    """One at a time, since SeaweedFS can fail one of several writes at once."""
    store = buckets._file_system(bucket.scheme)
    for name, content in files.items():
        store.pipe_file(f"{bucket.path}/{name}", content)


def fetched(source, cache):
    folder = Path(mirror.fetch(str(source), cache))
    return {name: (folder / name).read_bytes() for name in file_names(folder)}


def test_the_copy_follows_additions_changes_moves_and_deletions(bucket, tmp_path):
    files = {"cat/1.jpg": b"one", "cat/2 é#?*[a]%20+.jpg": b"two", "dog/3.jpg": b"three"}
    put(bucket, files | {".ipynb_checkpoints/1.jpg": b"hidden"})
    put(bucket._replace(path=f"{bucket.path}-old"), {"cat/9.jpg": b"a neighbour's"})
    assert fetched(bucket, tmp_path) == files

    bucket.delete("dog/3.jpg")
    files |= {"cat/1.jpg": b"ONE", "wolf/3.jpg": files.pop("dog/3.jpg")}
    put(bucket, files)
    assert fetched(f"{bucket}/", tmp_path) == files
    assert not Path(mirror.on_disk(str(bucket), tmp_path), "dog").exists()
    assert (tmp_path / "mirror").stat().st_mode & 0o077 == 0


def test_a_copy_that_was_damaged_is_fetched_again(s3, proxy, tmp_path):
    files = {"a/1.jpg": b"one", "a/2.jpg": b"two", "a/3.jpg": b"three"}
    put(s3, files)
    folder = Path(mirror.fetch(str(s3), tmp_path))
    (folder / "a/1.jpg").write_bytes(b"o")
    (folder / "a/2.jpg").unlink()
    proxy.fetched()
    assert fetched(s3, tmp_path) == files and len(proxy.fetched()) == 2


def test_a_listing_of_several_pages_is_whole_or_an_error(s3, proxy, tmp_path):
    files = {f"{number % 3}/{number}.jpg": b"%d" % number for number in range(1_050)}
    put(s3, files)
    proxy.dies_at = lambda request: len(proxy.requests) > 1_050 + 600
    with pytest.raises(StoreError, match="Cannot fetch"):
        mirror.fetch(str(s3), tmp_path)
    proxy.revive()
    assert fetched(s3, tmp_path) == files
    assert len(proxy.fetched()) < 500

    proxy.dies_at = lambda request: "continuation-token" in request
    with pytest.raises(StoreError, match=f"Cannot list {s3}"):
        mirror.fetch(str(s3), tmp_path)
    proxy.revive()
    assert fetched(s3, tmp_path) == files and not proxy.fetched()


@pytest.mark.parametrize("name", ["photos.zip", "rows.csv", "annotations/rows.csv"])
def test_a_file_brings_what_it_needs_and_no_more(bucket, tmp_path, name):
    data = write_folders(tmp_path / "data", per_class=2)
    images = file_names(data)
    shutil.move(shutil.make_archive(tmp_path / "photos", "zip", data), data)
    (data / "annotations").mkdir()
    rows = "".join(f"{image},{Path(image).parent}\n" for image in images)
    for labels in ("rows.csv", "annotations/rows.csv"):
        (data / labels).write_text(f"file,label\n{rows}")
    put(bucket, {each: (data / each).read_bytes() for each in file_names(data)})

    on_disk = mirror.fetch(str(bucket.child(name)), tmp_path / "cache")
    assert len(open_source(on_disk).read(tmp_path).items) == 6
    copied = file_names(Path(mirror.on_disk(str(bucket), tmp_path / "cache")))
    assert set(copied) == {name, *([] if name == "photos.zip" else images)}


def test_arrays_bring_the_names_of_their_classes(s3, tmp_path):
    np.savez(arrays := io.BytesIO(), x=np.zeros((2, 4, 4), np.uint8), y=[1, 0])
    put(s3, {"a.npz": arrays.getvalue(), "classes.txt": b"cat\ndog"})
    listing = open_source(mirror.fetch(str(s3.child("a.npz")), tmp_path / "cache")).read(tmp_path)
    assert [item.label for item in listing.items] == ["dog", "cat"]


def test_what_is_not_there_or_not_ours_is_named(s3, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=f"no data at {s3}: no such file or folder"):
        mirror.fetch(str(s3), tmp_path)
    with pytest.raises(InputError, match="no data at s3://mistyped"):
        mirror.fetch("s3://mistyped/photos", tmp_path)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    buckets._file_system("s3").clear_instance_cache()
    with pytest.raises(StoreError, match="check AWS_ACCESS_KEY_ID") as caught:
        mirror.fetch(str(s3), tmp_path)
    assert "mistyped" not in str(caught.value)
