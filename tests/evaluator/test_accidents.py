"""Everyday accidents and honest weeks, through the command line with no option set."""

import csv
import io
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

from pixelgate.components.registry.ledger import Ledger
from pixelgate.pipeline.workdir.layout import Workdir
from tests.faults.commands import pixelgate
from tests.support import digits

pytestmark = pytest.mark.slow

NAMES = ("zero", "one", "two", "three")
IMAGES, LABELS = digits(len(NAMES), 170)
# In the order of the data set, each stretch is by other writers.
ROWS = {
    name: np.random.default_rng(0).permutation(np.flatnonzero(label == LABELS))
    for label, name in enumerate(NAMES)
}
FIRST = 80


class Site:
    """A folder of images, and a workdir."""

    def __init__(self, root):
        self.data, self.workdir = root / "data", root / "work"

    def file(self, name, start, stop, under=None, edit=lambda image: image, suffix="", quality=95):
        for row in ROWS[name][start:stop]:
            path = self.data / (under or name) / f"{row}{suffix}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            image = Image.fromarray(IMAGES[row]).resize((16, 16), Image.Resampling.BILINEAR)
            edit(image).save(path, quality=quality)

    def file_each(self, start, stop, **options):
        for name in NAMES[:3]:
            self.file(name, start, stop, **options)

    def files(self, name):
        return sorted((self.data / name).iterdir())

    def swap(self):
        for old, new in ("one", "x"), ("two", "one"), ("x", "two"):
            (self.data / old).rename(self.data / new)

    def run(self, *flags, data=None):
        return pixelgate("run", "--data", data or self.data, "--workdir", self.workdir, *flags)

    def publishes(self, *flags, data=None):
        ended = self.run(*flags, data=data)
        assert (ended.status, ended.json.get("outcome")) == (0, "pushed"), ended.errors
        return ended.json

    def stops(self, *flags):
        ended = self.run(*flags)
        assert (ended.status, ended.json.get("outcome")) == (3, "rejected"), ended.errors
        assert "Trainer" not in ended.json["seconds"]
        return ended.json


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    """Six of its labels are wrong."""
    root = tmp_path_factory.mktemp("first-week")
    site = Site(root)
    site.file_each(0, FIRST)
    site.file("zero", 160, 166, under="two", suffix="-wrong")
    site.publishes()
    return root


@pytest.fixture
def site(first_week, tmp_path):
    """The ledger outlives `pipelines/`."""
    shutil.copytree(first_week, tmp_path / "site", ignore=shutil.ignore_patterns("pipelines"))
    return Site(tmp_path / "site")


def test_a_misfiled_batch_is_named_and_a_person_can_confirm_it(site):
    site.file_each(FIRST, FIRST + 5)
    site.file("one", 100, 120, under="zero", suffix="=batch")
    stopped = site.stops()
    assert "new images in 'zero' for 'one'" in stopped["reason"]
    table = Path(stopped["report"]).with_name("disputed.csv").read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert len(rows) >= 18
    assert {(row["path"][-10:], row["suggestion"]) for row in rows} == {("=batch.jpg", "one")}

    confirm = "--set", f"gate.override={stopped['override_code']}"
    confirmed = site.publishes(*confirm)
    assert confirmed["overridden"]
    assert "The data passes its review: no" in Path(confirmed["report"]).read_text()
    published = [path for path in (site.workdir / "serving").rglob("*") if path.is_file()]
    assert not [path for path in published if b"=batch" in path.read_bytes()]
    site.file("two", 100, 120, under="zero")
    site.stops(*confirm)


def test_swapped_names_stop_until_they_are_meant_and_again_after_a_rollback(site):
    site.swap()
    reason = site.stops()["reason"]
    meant = shlex.split(reason.partition("say so with")[2].removesuffix("."))
    assert meant == ["--set", 'gate.renamed_classes={"one": "two", "two": "one"}']
    assert not site.publishes(*meant)["overridden"]
    assert site.run(*meant).json["outcome"] == "unchanged"

    assert pixelgate("rollback", "--workdir", site.workdir).status == 0
    site.files("zero")[0].unlink()
    assert site.stops()["reason"] == reason


def test_a_class_that_is_lost_in_part_or_whole_stops_the_run(site):
    for path in site.files("one")[:56]:
        path.unlink()
    stopped = site.stops()
    assert "'one' from 79 to 23" in stopped["reason"], "two of them are near-copies"
    assert len(stopped["disputed"]) == 56
    shutil.rmtree(site.data / "one")
    assert "--set 'gate.removed_classes=[\"one\"]'" in site.stops()["reason"]


def test_a_class_that_is_lost_in_part_stops_a_run_on_a_given_split(tmp_path):
    site = Site(tmp_path)
    for name in NAMES[:3]:
        site.file(name, 0, 40, under=f"train/{name}")
        site.file(name, 40, 50, under=f"test/{name}")
    site.publishes()
    for path in site.files("train/one")[:28]:
        path.unlink()
    assert "'one' from 49 to 21" in site.stops()["reason"]
    shutil.rmtree(site.data / "test/one")
    assert "'one' from 49 to 11" in site.stops()["reason"]


def test_copies_do_not_make_up_for_lost_images(site):
    shutil.rmtree(site.data)
    for quality in range(65, 100, 5):
        site.file_each(0, 30, quality=quality, suffix=f"-{quality}")
    assert "counting copies of a picture once" in site.stops()["reason"]


def test_a_mistyped_folder_and_slipped_labels_stop_the_run(site):
    site.file("one", 100, 130, under="One")
    assert "the new class 'One' for 'one'" in site.stops()["reason"]
    (site.data / "One").rename(site.data / "Monday")
    assert "the new class 'Monday' from those of 'one'" in site.stops()["reason"]
    shutil.rmtree(site.data / "Monday")
    for path in site.files("one")[:12]:
        path.rename(site.data / "zero" / path.name)
    assert "12 images went from 'one' to 'zero'" in site.stops()["reason"]


def test_a_comment_in_every_file_changes_nothing(site):
    for path in site.data.rglob("*.jpg"):
        file = path.read_bytes()
        path.write_bytes(file[:2] + b"\xff\xfe\0\x08Sorted" + file[2:])
    assert site.run().json["outcome"] == "unchanged"


def test_honest_weeks_pass(site):
    site.file_each(FIRST, 95)
    site.file_each(0, 10, suffix="-again", quality=80)
    grown = site.run()
    assert grown.json["outcome"] == "pushed"
    assert "There again, resized or saved anew, and counted once: 30 pictures" in grown.errors
    workdir = Workdir(site.workdir, "classifier")
    table = Ledger.of_served(workdir.ledgers, workdir.serving).table
    sides = dict(zip(table.names, table.splits, strict=True))
    assert all(side == sides[name.replace("-again", "")] for name, side in sides.items())

    for path in list(site.data.rglob("*-again.jpg")):
        path.unlink()
    for path in list(site.data.rglob("*-wrong.jpg")):
        path.rename(site.data / "zero" / path.name)
    site.publishes()

    site.file_each(95, 110, edit=lambda image: image.point(lambda value: value // 4))
    site.file("one", 110, 140, edit=lambda image: image.filter(ImageFilter.GaussianBlur(2)))
    site.file("three", 0, 60)
    assert "three" in site.publishes()["classes"]


def test_a_group_column_and_a_larger_test_share_do_no_harm(site):
    site.file_each(FIRST, 110)
    paths = sorted(path.relative_to(site.data) for path in site.data.rglob("*.jpg"))
    rows = [f"{path},{path.parent},{number // 6}" for number, path in enumerate(paths)]
    labels = site.data / "labels.csv"
    labels.write_text("\n".join(["file,label,group", *rows]))
    site.publishes("--set", "images.test_share=0.3", data=labels)


def test_five_images_a_class_are_enough_and_most_train(tmp_path):
    site = Site(tmp_path)
    site.file_each(0, 5)
    ended = site.run()
    assert ended.json["outcome"] == "pushed"
    assert "12 train, 0 validation, 3 test" in ended.errors


def test_a_rare_class_that_is_found_half_the_time_is_published(tmp_path):
    site = Site(tmp_path)
    for name in NAMES[:3]:
        site.file(name, 0, 130, under="train/good")
        site.file(name, 130, 166, under="test/good")
    site.file("three", 0, 12, under="train/defect")
    # Half the defects do not show, and as many good parts look defective.
    site.file("three", 12, 15, under="test/defect")
    site.file("zero", 166, 169, under="test/defect")
    site.file("three", 15, 18, under="test/good")
    published = site.publishes()
    assert "balanced" in published["reason"]
    assert published["accuracy"] <= 111 / 117, "no better than always answering `good`"
    assert published["balanced_accuracy"] > 0.6
