import time
import uuid
from contextlib import suppress

import pytest

from pixelgate.components.common import buckets
from pixelgate.components.common.buckets import Bucket
from tests.buckets.stores import Proxy, aim_clients, gcs_emulator, seaweedfs


@pytest.fixture(scope="session")
def s3_port(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("weed")) as port:
        yield port


@pytest.fixture(scope="session")
def gcs_port(tmp_path_factory):
    with gcs_emulator(tmp_path_factory.mktemp("gcs")) as port:
        yield port


@pytest.fixture
def proxy(s3_port, monkeypatch):
    from s3fs import S3FileSystem

    with Proxy(s3_port) as server:
        aim_clients(monkeypatch, server.server_port)
        # Few, so that a dead store fails quickly. One request can hang soon after SeaweedFS starts.
        monkeypatch.setattr(S3FileSystem, "retries", 2)
        S3FileSystem.clear_instance_cache()
        yield server
        server.shutdown()


@pytest.fixture
def s3(proxy):
    """An empty place in a bucket."""
    store = buckets._file_system("s3")
    if not store.exists("bucket"):
        store.mkdir("bucket")
        _wait_until_it_takes_objects(store)
    return Bucket("s3", f"bucket/{uuid.uuid4().hex}")


def _wait_until_it_takes_objects(store):
    """SeaweedFS fails its first few writes."""
    for _ in range(30):
        with suppress(OSError):
            return store.pipe("bucket/first", b"object")
        time.sleep(1)
    pytest.fail("SeaweedFS takes no object.")


@pytest.fixture
def gs(gcs_port, monkeypatch):
    aim_clients(monkeypatch, gcs_port)
    return Bucket("gs", f"bucket/{uuid.uuid4().hex}")


@pytest.fixture(params=["s3", "gs"])
def bucket(request):
    return request.getfixturevalue(request.param)
