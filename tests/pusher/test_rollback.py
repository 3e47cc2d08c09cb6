import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixelgate import Config, InputError, PixelgateError
from pixelgate.components.registry.rollback import roll_back
from pixelgate.components.registry.versions import list_versions, withdrawn_models
from pixelgate.pipeline.workdir.layout import Workdir
from pixelgate.pipeline.workdir.retention import clean_up
from tests.pusher.folders import models, push


def withdrawn_versions(serving):
    return {model_id: each.version for model_id, each in withdrawn_models(serving).items()}


def test_each_rollback_goes_further_back_under_a_new_number(tmp_path):
    push(tmp_path, "a", "b", "c")
    roll_back(tmp_path)
    roll_back(tmp_path)
    assert models(tmp_path) == {1: "a", 2: "b", 3: "c", 4: "b", 5: "a"}
    with pytest.raises(InputError, match=r"no version before 5.* versions are 1, 2, 3, 4\."):
        roll_back(tmp_path)


def test_a_named_version_undoes_a_rollback(tmp_path):
    push(tmp_path, "a", "b", "c")
    roll_back(tmp_path, 1)
    assert withdrawn_versions(tmp_path) == {"b": 2, "c": 3}
    roll_back(tmp_path, 3)
    assert (models(tmp_path)[5], "c" in withdrawn_models(tmp_path)) == ("c", False)


def test_an_undone_rollback_can_be_made_again(tmp_path):
    push(tmp_path, "a", "b", "c")
    for _ in range(2):
        roll_back(tmp_path)
        assert withdrawn_versions(tmp_path) == {"c": 3}
        roll_back(tmp_path, 3)
        assert withdrawn_versions(tmp_path) == {}
    assert "".join(models(tmp_path).values()) == "cbcbcba"


@pytest.mark.parametrize(
    ("number", "message"),
    [(9, "There is no version 9"), (3, "is served already"), (1, "Version 1 has changed")],
)
def test_a_version_that_will_not_do_changes_nothing(tmp_path, number, message):
    push(tmp_path, "a", "b", "c")
    (tmp_path / "1/saved_model.pb").write_text("damaged")
    with pytest.raises(InputError, match=message):
        roll_back(tmp_path, number)
    assert max(models(tmp_path)) == 3


def test_a_rollback_gets_past_a_broken_folder(tmp_path):
    push(tmp_path, "a")
    (tmp_path / "2").mkdir()
    roll_back(tmp_path)
    assert models(tmp_path) == {1: "a", 3: "a"}


def test_publishers_take_turns(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda model_id: push(tmp_path, model_id), "abcdef"))
    assert sorted(models(tmp_path).values()) == list("abcdef")


def test_a_write_that_fails_loses_nothing(tmp_path):
    push(tmp_path, "a", "b")
    before, limits = sorted(tmp_path.rglob("*")), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        with pytest.raises(PixelgateError, match="What is served has not changed"):
            roll_back(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(tmp_path.rglob("*")) == before


@settings(max_examples=15)
@given(st.lists(st.booleans(), min_size=4, max_size=10))
def test_a_rollback_always_serves_the_model_before_whatever_retention_did(pushes):
    with tempfile.TemporaryDirectory() as root:
        workdir, stack = Workdir(Path(root), "m"), []
        for number, is_push in enumerate(pushes):
            if is_push or len(stack) < 2:
                stack = [*stack, f"model {number}"][-3:]
                push(workdir.serving, stack[-1])
            else:
                stack.pop()
                roll_back(workdir.serving)
            clean_up(workdir, Config.load(None, ["retention.versions=3"]))
            kept = models(workdir.serving)
            assert kept[list_versions(workdir.serving)[-1].number] == stack[-1]
            assert set(stack) <= set(kept.values())
            assert len(kept) <= 3


@pytest.mark.slow
@pytest.mark.parametrize("action", ["push", "rollback", "retention"])
def test_a_kill_at_any_moment_leaves_whole_versions(action, tmp_path):
    command = [sys.executable, "-m", "tests.pusher.kills", action, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 20
