import logging
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

import pixelgate
from pixelgate import create_pipeline
from pixelgate.components.artifacts.examples import ENCODED, PIXELS, split_files
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.example_gen import decoding
from pixelgate.components.example_gen import fingerprint as fingerprints
from pixelgate.components.example_gen.ingest import in_turn
from pixelgate.components.example_gen.sources.item import Place
from pixelgate.components.images.transcode import open_image
from pixelgate.pipeline.runner.launch import Launcher
from pixelgate.pipeline.runner.local import prepare
from tests.example_gen.files import PNG, write
from tests.support import digits, encode, quick_config, write_folders

OTHERS = [encode(image) for image in digits(4)[0][-2:]]


@pytest.fixture
def data(tmp_path):
    return write_folders(tmp_path / "data", per_class=10)


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def cached_bytes(cache):
    return sum(path.stat().st_size for path in cache.rglob("*.pixels"))


def test_only_new_files_are_decoded_and_the_changes_are_told(read, data, cache):
    first = read(data, cache)
    assert (first.reused, first.summary.changes) == (0, [])
    (data / "zero/0000.png").rename(data / "one/0000.png")
    (data / "zero/0001.png").rename(data / "zero/renamed.png")
    (data / "two/0020.png").unlink()
    write(data, {"one/new.png": OTHERS[0], "two/0021.png": OTHERS[1]})

    second = read(data, cache)
    assert second.reused == 28
    assert second.examples() == read(data).examples()
    assert second.summary.changes == [
        "Added 2 images: one (1), two (1).",
        "Removed 2 images: two (2).",
        "Relabelled 1 image: zero to one (1).",
    ]


def test_the_cache_holds_one_run_and_no_more_than_it_may(read, data, cache):
    read(data, cache)
    read(write(data, {"one/new.png": OTHERS[0]}), cache)
    assert cached_bytes(cache) == 31 * 8 * 8
    assert read(data, cache, size=4).reused == 0
    assert cached_bytes(cache) == 31 * 4 * 4
    assert read(data, cache, size=4, cache_mb=0).reused == cached_bytes(cache) == 0


@pytest.mark.parametrize("pattern", ["*.pixels", "*.index", "*.json"])
@pytest.mark.parametrize("zeroed", [False, True])
def test_a_cache_that_a_crash_left_half_written_does_no_harm(pattern, zeroed, read, data, cache):
    expected = read(data, cache).examples()
    (path,) = cache.rglob(pattern)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2 + 3].ljust(zeroed * len(whole), b"\0"))
    assert read(data, cache).examples() == expected
    assert read(data, cache).reused == 30


def test_a_test_image_stays_whole_if_its_file_changes_between_the_passes(read, data):
    def then_spoil_the_files(work, chunks):
        in_turn(work, chunks)
        for number, path in enumerate(data.glob("*/*.png")):
            path.unlink() if number % 2 else path.write_bytes(PNG)

    found = read(data, arguments={"for_each": then_spoil_the_files})
    rows = list(found.rows("test", PIXELS, ENCODED))
    assert len(rows) >= 9
    for pixels, file in rows:
        np.testing.assert_array_equal(open_image(file), pixels[..., 0])


def test_the_fingerprint_follows_content_and_reads_only_what_was_touched(data, cache, monkeypatch):
    paths, digest, opened = sorted(map(str, data.glob("*/*"))), fingerprints.file_digest, []
    monkeypatch.setattr(fingerprints, "_CLOCK_TICK_NS", 0)
    monkeypatch.setattr(fingerprints, "file_digest", lambda p: opened.append(p) or digest(p))
    time.sleep(0.05)
    first, status = fingerprints.fingerprint(paths, cache), os.stat(paths[0])  # noqa: PTH116
    os.utime(paths[1])
    assert fingerprints.fingerprint(paths, cache) == first
    assert opened == [*paths, paths[1]]

    write(data, {paths[0]: b"x" * status.st_size})
    os.utime(paths[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprints.fingerprint(paths, cache) != first


def test_files_that_the_fingerprint_vouches_for_are_not_read_again(read, data, cache, monkeypatch):
    read(data, cache)
    write(data, {"one/new.png": OTHERS[0]})
    monkeypatch.setattr(fingerprints, "_CLOCK_TICK_NS", 0)
    time.sleep(0.05)
    fingerprints.fingerprint(list(map(str, data.glob("*/*"))), cache)
    write(data, {"two/0021.png": OTHERS[1]})  # Too late for the fingerprint.
    expected = read(data).examples()

    key, hashed = decoding.file_key, []
    monkeypatch.setattr(decoding, "file_key", lambda file: hashed.append(file) or key(file))
    assert read(data, cache).examples() == expected
    assert hashed == OTHERS


def test_a_file_that_this_user_may_not_read_gets_no_key(data, cache, monkeypatch):
    paths = sorted(map(str, data.glob("*/*")))[:2]
    monkeypatch.setattr(fingerprints, "_CLOCK_TICK_NS", 0)
    time.sleep(0.05)
    fingerprints.fingerprint(paths, cache)
    monkeypatch.setattr(os, "access", lambda path, _: path != paths[0])  # Root may read anything.
    keys = [place.key for place in fingerprints.with_known_keys(list(map(Place, paths)), cache)]
    assert keys == [b"", decoding.file_key(Path(paths[1]).read_bytes())]


def test_damaged_examples_are_named_and_the_advice_mends_them(data, tmp_path):
    config = quick_config(data, tmp_path / "work")
    workdir = prepare(config)
    first = Launcher(create_pipeline(config), "first").launch("ExampleGen")
    [shard] = split_files(first.outputs["examples"].uri, "train")
    os.truncate(shard, 500)
    with pytest.raises(PixelgateError, match=f"{re.escape(shard)} is damaged"):
        pixelgate.run(config)
    shutil.rmtree(workdir.cache)
    second = Launcher(create_pipeline(config), "second")
    second.launch("ExampleGen")
    assert not second.launch("Transform").cached


def test_hashing_in_threads_gives_the_same_fingerprint(data, cache, monkeypatch):
    paths = [*map(str, data.glob("*/*")), str(data / "missing.png")]
    monkeypatch.setattr(fingerprints, "_CLOCK_TICK_NS", 10**15)
    in_one_thread = fingerprints.fingerprint(paths, cache)
    monkeypatch.setattr(fingerprints, "_WORTH_A_THREAD_BYTES", 0)
    assert fingerprints.fingerprint(paths, cache) == in_one_thread


def test_examples_of_files_that_changed_during_the_step_are_never_reused(data, caplog):
    config = quick_config(data, data / "work [1] é")
    prepare(config)
    victim = data / "one/0010.png"
    original = victim.read_bytes()

    def step(run_id):
        return Launcher(create_pipeline(config), run_id).launch("ExampleGen")

    def change_while_reading(record):
        if hasattr(record, "progress"):
            victim.write_bytes(OTHERS[0])
        return True

    with caplog.at_level(logging.INFO, "pixelgate"):
        caplog.handler.addFilter(change_while_reading)
        try:
            step("disturbed")
        finally:
            caplog.handler.removeFilter(change_while_reading)
    victim.write_bytes(original)
    assert [step(run_id).cached for run_id in ("second", "third")] == [False, True]
