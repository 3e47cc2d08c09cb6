"""URLs and keys, with no store."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixelgate import Config, InputError
from pixelgate.components.common.buckets import Bucket, Stored
from pixelgate.components.example_gen.mirror import _by_file_name, _Object
from pixelgate.pipeline.workdir.layout import Workdir

PLACE = Bucket("s3", "bucket/photos")


def test_a_url_is_not_taken_for_a_path(tmp_path):
    (tmp_path / "my.yaml").write_text("data: S3://bucket/My Photos/\npublish: {to: gs://bucket}\n")
    config = Config.load(tmp_path / "my.yaml")
    assert (config.data, config.publish.to) == ("s3://bucket/My Photos", "gs://bucket")


@pytest.mark.parametrize("key", ["workdir", "model.file", "train.start_from"])
def test_only_data_and_copies_can_be_in_a_bucket(key):
    with pytest.raises(InputError, match=f"{key} must be on a disk"):
        Config.load(None, [f"{key}=gs://bucket/w"])


def test_nor_can_the_workdir_of_a_command():
    for open_it in (Workdir, Workdir.used, Workdir.published):
        with pytest.raises(InputError, match="workdir must be on a disk"):
            open_it(Path("gs://bucket/w"), "classifier")


@pytest.mark.parametrize("key", ["data", "publish.to"])
@pytest.mark.parametrize("url", ["s3://", "s3:/bucket", "az://bucket", "s3://me:hunter2@bucket"])
def test_another_url_is_refused_and_not_repeated(key, url):
    with pytest.raises(InputError, match="must be s3://BUCKET/PATH") as caught:
        Config.load(None, [f"{key}={url}"])
    assert "hunter2" not in str(caught.value)


@given(st.sets(st.lists(st.sampled_from(["a", "b", "", ".", ".."]), max_size=3).map("/".join)))
def test_keys_become_distinct_files_inside_the_copy_or_are_refused(prefixes):
    objects = [_Object(PLACE, f"{prefix}/a", Stored(1, "tag")) for prefix in prefixes]
    try:
        files = _by_file_name(objects)
    except InputError as error:
        assert any(str(PLACE.child(each.name)) in str(error) for each in objects)
    else:
        assert len(files) == len(objects)
        assert all(Path("/", name).resolve().is_relative_to("/bucket/photos") for name in files)
        assert not any(other.startswith(f"{name}/") for name in files for other in files)


def test_an_empty_object_may_mark_a_folder():
    objects = [_Object(PLACE, "cat", Stored(0, "")), _Object(PLACE, "cat/1.jpg", Stored(9, ""))]
    assert list(_by_file_name(objects)) == ["bucket/photos/cat/1.jpg"]
