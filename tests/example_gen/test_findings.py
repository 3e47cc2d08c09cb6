import io
import json
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.findings import Images, foresee_the_test
from tests.example_gen.files import PNG, write
from tests.support import cli, digits, encode, write_folders


def png_announcing(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + PNG[24:29]
    return PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:]


def jpeg_announcing(width, height):
    file = encode(digits()[0][0], "JPEG")
    at = file.index(b"\xff\xc0") + 5
    return file[:at] + struct.pack(">HH", height, width) + file[at + 4 :]


def test_an_unreadable_image_is_listed_once_with_its_reason(read, tmp_path):
    broken = {
        "one/cut.png": (PNG[:60], "damaged or cut-off image data"),
        "one/empty.jpg": (b"", "the file is empty"),
        "one/heavy.png": (b"", "larger than 200 MB"),
        "one/page.jpg": (b"<html>", "a web page, as a failed download leaves"),
        "two/vast.jpg": (jpeg_announcing(20_000, 20_000), "larger than 250 megapixels"),
        "two/vast.png": (png_announcing(16_000, 16_000), "larger than 250 megapixels"),
    }
    data = write(write_folders(tmp_path), {name: file for name, (file, _) in broken.items()})
    os.truncate(data / "one/heavy.png", 200_000_001)
    with pytest.raises(InputError, match=r"6 of the 186 images .*\n  one/cut.png: damaged"):
        read(data)
    skipped = read(data, max_skipped_share=0.05).summary.skipped
    assert [(s.name, s.reason) for s in skipped] == [(n, why) for n, (_, why) in broken.items()]


def test_a_class_that_would_vanish_stops_the_run(read, tmp_path):
    with pytest.raises(InputError, match="No image of the class 'rare'"):
        read(write(write_folders(tmp_path), {"rare/a.png": b""}))


def test_a_test_split_of_nothing_but_copies_stops_the_run(read, tmp_path):
    write_folders(tmp_path / "train", per_class=5)
    write_folders(tmp_path / "test", per_class=1)
    with pytest.raises(InputError, match="none can be scored"):
        read(tmp_path, validation_share=0)


def test_ten_images_a_class_are_enough(read, tmp_path):
    summary = read(write_folders(tmp_path, per_class=10)).summary
    assert all(len(classes) == 3 for classes in summary.counts.values())
    assert min(summary.counts["test"].values()) >= 3
    assert not summary.findings


def test_a_group_stays_on_one_side(read, tmp_path):
    paths = sorted(write_folders(tmp_path).glob("*/*.png"))
    rows = [f"{path.name},{path.parent.name},{int(path.stem) % 15}\n" for path in paths]
    found = read(write(tmp_path, {"labels.csv": "file,label,Patient ID\n" + "".join(rows)}))
    sides = {
        (int(name[-8:-4]) % 15, split)
        for split in found.summary.counts
        for (name,) in found.rows(split, "image/name")
    }
    assert (len(sides), len({split for _, split in sides})) == (15, 3)


@pytest.fixture
def flawed(tmp_path):
    data = tmp_path / "data"
    write_folders(data / "train", per_class=20)
    first = {
        name: (data / name).read_bytes() for name in ("train/zero/0000.png", "train/one/0020.png")
    }
    zero, one = first.values()
    as_bmp = encode(np.asarray(Image.open(io.BytesIO(zero))), "BMP")
    blank, fresh = encode(np.full((8, 8), 200, np.uint8)), encode(digits()[0][-1])
    files = {"test/zero/copy.bmp": as_bmp, "train/two/wrong.png": one, "test/two/fresh.png": fresh}
    return write(data, files | {"train/Two/blank.png": blank})


def test_what_is_wrong_is_found_and_named(read, flawed):
    summary = read(flawed, validation_share=0).summary
    leak = ["test/zero/copy.bmp", "train/zero/0000.png"]
    conflict = ["train/one/0020.png", "train/two/wrong.png"]
    assert summary.flagged == {
        "blank": [["train/Two/blank.png"]],
        "duplicates": [leak, conflict],
        "near_duplicates": [],
        "scenes": [],
        "conflicting_labels": [conflict],
        "test_in_train": [leak],
    }
    text = " ".join(summary.findings)
    for part in ("two has 22 images, and Two has 1", "'Two' and 'two'"):
        assert part in text


def test_a_small_test_split_is_no_worry_where_every_image_is_scored():
    rows, splits = list(range(240)), ["train"] * 230 + ["test"] * 10
    images = Images(list(map(str, rows)), ["a", "b"] * 120, rows, rows, rows, splits, [""] * 240)
    assert len(list(foresee_the_test(images, scores_every_split=False))) == 2
    assert list(foresee_the_test(images, scores_every_split=True)) == []


def test_check_reports_it_all_and_exits_with_two_if_a_run_would_stop(read, flawed):
    findings = read(flawed).summary.findings
    done = cli("check", write(flawed, {"train/one/a.png": b"", "train/one/b.png": b""}), "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["images"], report["findings"][:-2]) == (2, 64, findings)
    assert "Too small to test well" in report["findings"][-2]
    assert "can tell little: with 1 image" in report["findings"][-1]
    assert [image["name"] for image in report["skipped"]] == ["train/one/a.png", "train/one/b.png"]
    assert "2 of the 66 images" in report["error"]
