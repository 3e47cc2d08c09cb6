"""One set of images, in every form that people keep them in."""

import json
import shutil
import tarfile
import unicodedata

import numpy as np
import pytest
import tensorflow as tf

from pixelgate.components.common.errors import InputError
from tests.example_gen.files import PNG, idx_files, write
from tests.support import digits, encode, write_folders

IMAGES, LABELS = digits(per_class=20)
ROWS = [(f"{number:04d}", str(label)) for number, label in enumerate(LABELS)]


@pytest.fixture(scope="module")
def expected(read, tmp_path_factory):
    return read(folders(tmp_path_factory.mktemp("expected"))).examples()


def folders(root):
    return write_folders(root / "Données [v2] été", "012", per_class=20)


def flat(root, labels_files):
    files = {f"images/{name}.png": encode(i) for (name, _), i in zip(ROWS, IMAGES, strict=True)}
    return write(root / "flat", files | labels_files)


def csv_folder(root):
    return flat(root, {"labels.csv": "id,label\n" + "".join(f"{n},{c}\n" for n, c in ROWS)})


def lines_file(root):
    lines = [json.dumps({"file": f"images/{name}.png", "class": int(c)}) for name, c in ROWS]
    return flat(root, {"a.jsonl": "\n".join(lines)}) / "a.jsonl"


def other_formats(root):
    kinds = [("BMP", {}), ("TIFF", {}), ("GIF", {}), ("WEBP", {"lossless": True})] * 15
    rows = zip(ROWS, IMAGES, kinds, strict=True)
    return write(root, {f"{c}/{n}.jpg": encode(i, kind, **o) for (n, c), i, (kind, o) in rows})


def npz(root):
    np.savez_compressed(root / "a.npz", images=IMAGES[::-1], labels=LABELS[::-1])
    return root / "a.npz"


def tfrecords(root):
    with tf.io.TFRecordWriter(str(root / "a [1].tfrecord.gz"), "GZIP") as writer:
        for image, label in zip(IMAGES, LABELS, strict=True):
            example = tf.train.Example()
            example.features.feature["image/encoded"].bytes_list.value.append(encode(image))
            example.features.feature["image/class/label"].int64_list.value.append(label)
            writer.write(example.SerializeToString())
    return root


def idx(root):
    return write(root, idx_files("train", IMAGES, LABELS))


def packed(kind, make):
    return lambda root: shutil.make_archive(root / "packed", kind, make(root / "in").parent)


FORMS = {
    "zip": packed("zip", folders),
    "tar.gz": packed("gztar", folders),
    "labels in a folder": csv_folder,
    "labels in a zip": packed("zip", csv_folder),
    "JSON Lines": lines_file,
    "other formats": other_formats,
    "npz": npz,
    "TFRecords": tfrecords,
    "IDX": idx,
    "one IDX file": lambda root: idx(root) / "train-images-idx3-ubyte.gz",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_examples_and_splits(form, read, expected, tmp_path):
    assert read(FORMS[form](tmp_path)).examples() == expected


@pytest.mark.parametrize(
    "layout",
    [
        {"cat/a": ("cat", None), "dog/young/brown/b": ("dog", None)},
        {"top/set/cat/a": ("cat", None), "top/set/dog/b": ("dog", None)},
        {"Train/cat/a": ("cat", "train"), "VALID/cat/b": ("cat", "validation")},
        {"x/seg_train/seg_train/cat/a": ("cat", "train"), "x/seg_test/cat/b/c": ("cat", "test")},
        {"cat/train/a": ("cat", "train"), "dog/test/b": ("dog", "test")},
        {"train/a": ("train", None), "bus/b": ("bus", None), "test tube/c": ("test tube", None)},
        {"valid/a": ("valid", None), "invalid/b": ("invalid", None)},
        {"train/cat/a": ("cat", "train"), "train/dog/b": ("dog", "train"), "test/c": None},
        {"preview": None, "data/cat/a": ("cat", None), "data/dog/b": ("dog", None)},
    ],
)
def test_classes_and_splits_are_read_from_the_folders(layout, listed, tmp_path):
    listing = listed(write(tmp_path, [f"{name}.png" for name in layout]))
    found = {item.name[:-4]: (item.label, item.split) for item in listing.items}
    assert found == {name: place for name, place in layout.items() if place}
    assert bool(listing.findings) == (None in layout.values())


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.png", "b.png"], "have no classes"),
        (["train/a.png", "test/b.png"], "have no classes"),
        (["train/cat/a.png", "extra/cat/b.png"], "may be a split or a class"),
        (["train/cat/a.png", "train/dog/b.png", "new/c.png"], "may be a split or a class"),
        (["docs/a.png", *(f"set/{n % 2}/{n}.png" for n in range(20))], "or hold the classes"),
        (["cat/a.png", "cat/b.png"], "one class"),
        (["train/a/1.png", "train/b/1.png", "test/c/1.png"], "none to train on"),
    ],
)
def test_folders_that_make_no_sense_are_refused(names, message, read, tmp_path):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, names))


def test_litter_is_neither_a_class_nor_an_error(read, expected, tmp_path):
    litter = [".DS_Store", "0/._0000.png", "__MACOSX/0/a.png", ".ipynb_checkpoints/a.png"]
    data = write(folders(tmp_path), litter)
    notes = {"0/Thumbs.db": b"\xd0\xcf", "docs/README.txt": "hi", "labels.json": '["0", "1", "2"]'}
    sizes = {"sizes.csv": "file,bytes\n" + "".join(f"{name}.png,9{name}\n" for name, _ in ROWS)}
    found = read(write(data, notes | sizes | {"broken.json": "{", "mean.npy": b""}))
    assert (found.examples(), found.summary.skipped) == (expected, [])


def test_a_class_name_may_be_in_any_script_and_either_unicode_form(read, tmp_path):
    spellings = [unicodedata.normalize(form, "crème brûlée") for form in ("NFC", "NFD")]
    data = write_folders(tmp_path, [*spellings, "猫", "caf\udce9"], per_class=6)
    assert list(read(data).summary.counts["train"]) == ["caf\\udce9", spellings[0], "猫"]


def test_nothing_in_an_archive_is_written_where_its_name_says(listed, tmp_path):
    source = write(tmp_path / "in", {"a.png": PNG, "notes.csv": "x"})
    with tarfile.open(tmp_path / "in/a.tar", "w") as archive:
        for name in ["../cat/a.png", "../../dog/a.png", "../notes.csv"]:
            archive.add(source / name.rpartition("/")[2], name)
    before = set(tmp_path.parent.glob("*/*"))
    assert [item.name for item in listed(source / "a.tar").items] == ["cat/a.png", "dog/a.png"]
    assert all("scratch" in path.parent.name for path in set(tmp_path.parent.glob("*/*")) - before)


@pytest.mark.parametrize("in_archive", [False, True])
def test_a_class_in_a_format_that_is_not_read_does_not_vanish(in_archive, read, listed, tmp_path):
    raw = dict.fromkeys(["cat/a.dng", "fox/c.dng"], b"II*\0")
    data = write(write(tmp_path / "data", ["cat/a.png", "dog/b.png"]), raw)
    data = shutil.make_archive(data, "zip", data) if in_archive else data
    assert [item.name for item in listed(data).items if item.place.problem] == ["fox/c.dng"]
    with pytest.raises(InputError, match="No image of the class 'fox'"):
        read(data)
