"""A running server, while its versions change."""

import shutil
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from threading import Event

import pytest
import tensorflow as tf
from tensorflow_serving.apis.model_pb2 import ModelSpec

import pixelgate
from pixelgate.components.model.warmup import WARMUP_FILE
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.serving.server.watcher import Watcher
from tests.serving.servers import FILES, b64, serve
from tests.support import quick_config

MODEL = ModelSpec(name="classifier")


@contextmanager
def steady_load(*requests):
    """Repeats each request from a thread of its own. Yields their answers; any failure raises."""
    stop, answers = Event(), [[] for _ in requests]

    def repeat(request, seen):
        while not stop.wait(0.04):
            seen.append(request())

    with ThreadPoolExecutor(len(requests)) as threads:
        results = threads.map(repeat, requests, answers)
        try:
            yield answers
        finally:
            stop.set()
            list(results)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def changes(answers):
    return [answer for answer, _ in groupby(answers)]


@pytest.mark.slow
def test_a_push_and_a_rollback_under_load_lose_no_request(published, workdir_copy):
    base = workdir_copy / "serving/classifier"

    def over_grpc():
        response = server.predict(FILES[:1])
        return response.model_spec.version.value, response.outputs["confidence"].float_val[0]

    def over_rest():
        status, answer = server.http("classifier:predict", {"inputs": [b64(FILES[0])]})
        assert status == 200, answer
        return answer["outputs"]["confidence"][0]

    with serve(base) as server, steady_load(over_grpc, over_rest) as (grpc, rest):
        retrain = quick_config(published.data, workdir_copy, "train.seed=7", "gate.margin=1")
        assert pixelgate.run(retrain).outcome == "pushed"
        wait_until(lambda: len(changes(grpc)) == len(changes(rest)) == 2)
        roll_back(base)
        wait_until(lambda: len(changes(grpc)) == len(changes(rest)) == 3)

    versions, confidences = zip(*changes(grpc), strict=True)
    assert versions == (1, 2, 3)
    assert confidences[0] == confidences[2] != confidences[1]
    assert changes(rest) == pytest.approx(confidences)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:100])


def replace_with_another_kind_of_model(folder):
    shutil.rmtree(folder)
    tf.saved_model.save(tf.Module(), str(folder))


@pytest.fixture
def base(published, tmp_path):
    return shutil.copytree(published.result.model_dir.parent, tmp_path / "classifier")


def test_a_broken_folder_never_replaces_a_working_model(base):
    watcher = Watcher(base)
    damages = [
        lambda folder: (folder / "saved_model.pb").unlink(),
        lambda folder: cut_short(folder / "saved_model.pb"),
        lambda folder: shutil.rmtree(folder / "variables"),
        lambda folder: cut_short(next(folder.glob("variables/*.data-*"))),
        lambda folder: cut_short(folder / WARMUP_FILE),
        replace_with_another_kind_of_model,
    ]
    for number, damage in enumerate(damages, 2):
        damage(shutil.copytree(base / "1", base / str(number)))
        watcher.refresh()
        assert watcher.find(MODEL).number == 1
        newest = watcher.status(MODEL).model_version_status[0]
        assert (newest.version, newest.state) == (number, newest.END)
        assert newest.status.error_message


def test_a_folder_is_served_once_whole_and_given_up_once_deleted(base):
    shutil.copytree(base / "1", base / "2", ignore=shutil.ignore_patterns("variables"))
    watcher = Watcher(base)
    assert watcher.find(MODEL).number == 1
    shutil.copytree(base / "1/variables", base / "2/variables")
    watcher.refresh()
    assert watcher.find(MODEL).number == 2
    shutil.rmtree(base / "2")
    watcher.refresh()
    assert watcher.find(MODEL).number == 1


def test_a_retired_versions_graph_is_freed_at_once(published, tmp_path):
    base = tmp_path / "classifier"
    shutil.copytree(
        published.result.model_dir, base / "1", ignore=shutil.ignore_patterns("*warmup*")
    )
    watcher = Watcher(base)
    graph = weakref.ref(watcher.find(ModelSpec(name="classifier"))._model.session.graph)
    (base / "1").rename(base / "2")
    watcher.refresh()
    assert graph() is None
