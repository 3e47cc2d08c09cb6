"""Data that could be misread gives its true labels, or a stop whose first key leads to them."""
# ruff: noqa: E501 (a case on each line)

import io
import json
import re
import shlex
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pixelgate import Config
from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.example_gen.sources.item import read_places
from tests.example_gen.files import PNG, colour_images, write
from tests.fuzzing import fuzz
from tests.support import encode

CLASSES = ["cat", "dog", "fox"]
LABELS = [CLASSES[number % 3] for number in range(12)]
ROWS = list(enumerate(LABELS))
FLAT = {f"images/{number}.jpg": label for number, label in ROWS}
PHOTO = encode(colour_images(1)[0])
FOLDERS = {f"{label}/p{number}.jpg": label for number, label in ROWS}
SITES = {f"{'ab'[number % 2]}/p{number}.jpg": label for number, label in ROWS}
BATCHES = {f"part_{number % 2}/p{number}.jpg": label for number, label in ROWS}


def table(header, row, rows=ROWS):
    lines = [row.format(n=n, m=n + 1, label=label, k=n % 3, odd=n % 2) for n, label in rows]
    return "\n".join([header, *lines])


def listing_of(data, *overrides):
    with tempfile.TemporaryDirectory() as scratch:
        options = Config.load(None, overrides).images
        return open_source(str(data), options).read(Path(scratch))


def labels_of(listing):
    return {item.name: item.label for item in listing.items if not item.place.problem}


def ways_out(error):
    """The overrides on each line of a stop, as a shell would pass them."""
    return [shlex.split(line)[1::2] for line in re.findall(r": (--set .*)", str(error))]


def build(root, images, files):
    return write(root, dict.fromkeys(images, PHOTO) | files)


def label_studio(cell):
    def task(number, label):
        def answer(choice):
            return [{"from_name": "kind", "type": "choices", "value": {"choices": [choice]}}]

        annotations = [{"result": answer(label)}, {"result": answer("x"), "was_cancelled": True}]
        data = {"image": cell.format(n=number), "label": "imported"}
        return {"id": number + 1, "data": data, "annotations": annotations, "predictions": []}

    return json.dumps([task(*row) for row in ROWS])


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(columns, metadata=None):
    pq.write_table(pa.table(columns, metadata=metadata), file := io.BytesIO())
    return file.getvalue()


COCO = {
    "categories": [{"id": 7 - k, "name": name} for k, name in enumerate(CLASSES)],
    "images": [{"id": n + 1, "file_name": f"{n}.jpg"} for n, _ in ROWS],
    "annotations": [
        {"id": 11 - n, "image_id": n + 1, "category_id": 7 - n % 3} for n, _ in ROWS[::-1] * 2
    ],
}
DATUMARO = {
    "categories": {"label": {"labels": [{"name": name} for name in CLASSES]}},
    "items": [{"id": str(n), "annotations": [{"label_id": n % 3}]} for n, _ in ROWS],
}
NUMBERED = table("file,label", "{n}.jpg,{k}")
UPLOAD = "/data/upload/3/0a1b2c3d-{n}.jpg"
MASK = encode(np.eye(8, dtype=np.uint8))

READ = {
    "a task's id": (FLAT, {"a.csv": table("id,image,choice,annotator", "{m}," + UPLOAD + ",{label},1")}),
    "positions": (FLAT, {"a.csv": table("file,x,y,species", "{n}.jpg,{m},{odd},{label}")}),
    "a column of masks": (
        FLAT,
        {"a.csv": table("mask,image,label", "masks/{n}.png,{n}.jpg,{label}")}
        | {f"masks/{n}.png": PNG for n, _ in ROWS},
    ),
    "masks nearer than photos": (
        FLAT,
        {"annotations/a.txt": table("", "{n} {label}")}
        | {f"annotations/trimaps/{n}.png": PNG for n, _ in ROWS},
    ),
    "masks by suffix": (FOLDERS, {name.replace(".jpg", "_mask.png"): PNG for name in FOLDERS}),
    "masks by prefix": (FOLDERS, {name.replace("/", "/mask_"): PNG for name in FOLDERS}),
    "masks by folder": (FOLDERS, {name.replace("/", "/masks/"): PNG for name in FOLDERS}),
    "masks by pixels": (FOLDERS, {name.replace(".jpg", ".png"): MASK for name in FOLDERS}),
    "mask as a class": ({f"{c}/{n}.jpg": c for c in ("mask", "no_mask") for n in range(5)}, {}),
    "Label Studio, uploaded": (FLAT, {"a.json": label_studio(UPLOAD)}),
    "Label Studio, local": (FLAT, {"a.json": label_studio("/data/local-files/?d=images%2F{n}.jpg")}),
    "signed URLs": (FLAT, {"a.csv": table("url,label", "https://h.example/b/{n}.jpg?s=1,{label}")}),
    "COCO": (FLAT, {"annotations/instances.json": json.dumps(COCO)}),
    "Datumaro": (FLAT, {"annotations/default.json": json.dumps(DATUMARO)}),
    "CVAT": (
        FLAT,
        {"a.xml": table("<a>", '<image id="{m}" name="{n}.jpg"><tag label="{label}"/></image>') + "</a>"},
    ),
    "Vertex's JSON Lines": (
        FLAT,
        {"a.jsonl": table("", '{{"imageGcsUri": "gs://b/{n}.jpg", "a": {{"displayName": "{label}"}}}}')},
    ),
    "Pascal VOC": (
        FLAT,
        {f"Annotations/{n}.xml": f"<a><object><name>{c}</name></object></a>" for n, c in ROWS},
    ),
    "YOLO": (
        FLAT,
        {f"labels/{n}.txt": f"{n % 3} 0.5 0.5 1 1\n" for n, _ in ROWS} | {"classes.txt": "cat\ndog\nfox"},
    ),
    "xlsx": (BATCHES, {"a.xlsx": workbook(notes=[["hi"]], data=[("file", "label"), *BATCHES.items()])}),
    "Parquet": (BATCHES, {"a.parquet": parquet({"path": list(BATCHES), "label": LABELS})}),
    "names with spaces": (
        {f"images/my photo {n}.jpg": label for n, label in ROWS},
        {"a.txt": table("", "my photo {n}.jpg {label}")},
    ),
    "names in order": (FLAT, {"a.csv": NUMBERED, "synsets.txt": "cat\ndog\nfox\n"}),
    "names by number": (FLAT, {"a.csv": NUMBERED, "classes.csv": "id,name\n2,fox\n0,cat\n1,dog"}),
    "names in JSON": (FLAT, {"a.csv": NUMBERED, "map.json": json.dumps(dict(enumerate(CLASSES)))}),
    "names from one": (
        {f"{n % 3 + 1}/{n}.jpg": label for n, label in ROWS},
        {"classes.txt": "cat\ndog\nfox"},
    ),
    "names in a column": (FLAT, {"a.csv": table("file,label,label_name", "{n}.jpg,{k},{label}")}),
    "names in YAML": (FLAT, {"a.csv": NUMBERED, "data.yaml": "nc: 3\nnames: [cat, dog, fox]"}),
    "labels of several words": (
        {name: label.replace("fox", "red fox") for name, label in FLAT.items()},
        {"a.txt": table("", "{n} {label}").replace("fox", "red fox")},
    ),
    "cameras within classes": ({f"{c}/cam{n % 2}/{n}.jpg": c for n, c in ROWS}, {}),
    "boxes around one thing": (
        FOLDERS, {n.replace("jpg", "xml"): "<a><object><name>pet</name></object></a>" for n in FOLDERS}
    ),
    "a label in the name": ({f"train/{label}.{n}.jpg": label for n, label in ROWS}, {}),
    "a file that agrees": (FOLDERS, {"a.txt": table("", "{label}/p{n}.jpg {k}")}),
    "pandas's columns": (
        FLAT, {"a.json": json.dumps({"file": dict(enumerate(FLAT)), "label": dict(ROWS)})}
    ),
    "a list for each column": (FLAT, {"a.json": json.dumps({"file": [*FLAT], "label": LABELS})}),
    "COCO without categories": (
        {name: str(7 - n % 3) for n, name in enumerate(FLAT)},
        {"a.json": json.dumps({key: COCO[key] for key in ("images", "annotations")})},
    ),
    "Label Studio's names for uploads": (
        {f"images/my cat ({n}).jpg": label for n, label in ROWS},
        {"result.json": label_studio("/data/upload/3/0a1b2c3d-my_cat_{n}.jpg")},
    ),
    "CVAT's attributes": (
        FLAT,
        {"a.xml": table("<a>", '<image name="{n}.jpg"><tag label="pet"><attribute name="kind">{label}</attribute></tag></image>') + "</a>"},
    ),
    "a name like that of notes": (SITES, {"license_plates.csv": table("file,label", "p{n}.jpg,{label}")}),
    "masks by a prefix": (FOLDERS, {f"{c}/mask_p{n}.png": MASK for n, c in ROWS}),
    "masks by any word": (FOLDERS, {f"{c}/p{n}_lesion.png": MASK for n, c in ROWS}),
    "masks beside each class": (FOLDERS, {f"{c} GT/p{n}.png": MASK for n, c in ROWS}),
    "photos with a word more": (FOLDERS | {f"{c}/p{n}_side.png": c for n, c in ROWS}, {}),
    "a class counted apart": (
        {f"{c}/{n}.jpg": c for n, label in ROWS for c in (label, "other")}, {}
    ),
    "names among other columns": (
        FLAT, {"a.csv": NUMBERED, "classes.csv": "id,name,count\n0,cat,4\n1,dog,4\n2,fox,4"}
    ),
    "names under a title": (
        FLAT, {"a.csv": NUMBERED, "classes.csv": "Our pets\n,\nNr,Tier\n0,cat\n,\n1,dog\n2,fox"}
    ),
    "names on one line, for floats": (
        FLAT, {"a.csv": table("file,label", "{n}.jpg,{k}.0"), "classes.txt": "cat, dog, fox"}
    ),
    "names in the labels file": (
        FLAT,
        {"a.json": json.dumps({"classes": CLASSES, "rows": [[f"{n}.jpg", n % 3] for n, _ in ROWS]})},
    ),
    "names on a sheet": (
        SITES,
        {"labels.xlsx": workbook(data=[("file", "label"), *((f"p{n}", n % 3) for n, _ in ROWS)], key=[*enumerate(CLASSES)])},
    ),
    "names by an id that is not the first column": (
        FLAT, {"a.csv": NUMBERED, "classes.csv": ",class_id,name\n0,2,fox\n1,0,cat\n2,1,dog"}
    ),
    "names before their numbers": (FLAT, {"a.csv": NUMBERED, "categories.txt": "fox 2\ncat 0\ndog 1"}),
    "names that end in numbers": (
        {name: f"grade {n % 3 + 1}" for n, name in enumerate(FLAT)},
        {"a.csv": NUMBERED, "classes.txt": "grade 1\ngrade 2\ngrade 3"},
    ),
    "names in a file of any name": (FLAT, {"a.csv": NUMBERED, "pets.csv": "ClassId,Pet\n0,cat\n1,dog\n2,fox"}),
    "numbers in two spellings": (
        {name: str(n % 3) for n, name in enumerate(FLAT)},
        {"train.csv": table("file,label", "{n}.jpg,{k}.0", ROWS[:6]), "test.csv": table("file,label", "{n}.jpg,{k}", ROWS[6:])},
    ),
    "a column of true and false for each class": (
        FLAT, {"a.csv": "\n".join(["file,cat,dog,fox", *(f"{n}.jpg,{c == 'cat'},{c == 'dog'},{c == 'fox'}" for n, c in ROWS)])}
    ),
    "a split called category": (
        FLAT, {"info.labels": json.dumps([{"path": f"{n}.jpg", "category": ["training", "testing"][n % 2], "kind": c} for n, c in ROWS])}
    ),
    "folds beside class folders": (FOLDERS, {"a.csv": table("image,fold", "p{n}.jpg,{odd}")}),
    "a model's answers": (FOLDERS, {"predictions.csv": table("path,label", "p{n}.jpg,cat")}),
}  # fmt: skip


@pytest.mark.parametrize("case", READ)
def test_it_is_read_without_a_key(case, tmp_path):
    images, files = READ[case]
    assert labels_of(listing_of(build(tmp_path, images, files))) == images


STOPPED = {
    "two columns of images": (
        FLAT,
        {"a.csv": table("left,right,label", "{n}.jpg,{m}.jpg,{label}")},
        "which column .* names the images",
    ),
    "an id beside names that fit nothing": (
        FLAT,
        {"a.csv": table("id,image,label", "{n},gone{n}.jpg,{label}")},
        "image, where gone0.jpg is no file here",
    ),
    "two labels": (
        FLAT,
        {"a.csv": table("file,label,old_label", "{n}.jpg,{label},cat")},
        "which column .* is the label",
    ),
    "a table beside folders": (
        SITES,
        {"meta.csv": table("lesion,image,dx", "L{n},p{n},{label}")},
        "meta.csv names 12 of the images",
    ),
    "a table with the folders in it": (
        SITES,
        {"meta.csv": table("image,site,dx,sex", "p{n},{odd},{label},m")},
        "meta.csv names 12 of the images",
    ),
    "a table that is not read": (
        FOLDERS,
        {"old.yaml": table("", "p{n}.jpg: {odd}")},
        "old.yaml is not read",
    ),
    "a copy within": (FOLDERS, {f"set/{name}": PNG for name in FOLDERS}, "set/ holds cat, dog, fox"),
    "a class in a class": (FOLDERS, {"cat/dog/1.jpg": PNG}, "moved by accident"),
    "unsorted images": (FOLDERS, {"unsorted/1.jpg": PNG}, "unsorted/ is named like a part"),
    "two versions": (
        {f"augmented/{name}": label for name, label in FOLDERS.items()},
        {f"raw/{name}": PNG for name in FOLDERS},
        "either of two levels",
    ),
    "people above classes": ({f"{'ab'[n % 2]}/{c}/{n}.jpg": c for n, c in ROWS}, {}, "two levels"),
    "initials above classes": ({f"{c[0]}/{c}/{n}.jpg": c for n, c in ROWS}, {}, "their initials"),
    "labels in the names": (
        {f"images/{label}_{n}.jpg": label for n, label in ROWS}, {}, "have no classes"
    ),
    "several labels": (
        {name: label.replace("fox", "cat dog") for name, label in FLAT.items()},
        {"a.csv": table("file,label", "{n}.jpg,{label}").replace("fox", "cat dog")},
        "multi-label",
    ),
    "a corrected label": (
        FLAT,
        {"a.csv": table("file,label,corrected", "{n}.jpg,{label},{label}").replace("\n0.jpg,cat", "\n0.jpg,dog")},
        "is the label",
    ),
    "an id beside addresses": (
        FLAT, {"a.csv": table("id,url,label", "{n},https://h.example/x{n},{label}")}, "names the images"
    ),
    "numbers of another file's rows": (
        FLAT,
        {"a.csv": table("id,label", "{n},{label}"), "b.csv": table("id,file", "{m},{n}.jpg")},
        "as b.csv has it",
    ),
    "a count of the rows": (FLAT, {"a.csv": table("row,label", "{n},{label}")}, "only count the rows"),
    "labels called results": (FLAT, {"results.csv": table("file,label", "{n}.jpg,{label}")}, "results.csv holds"),
    "labels that fit no image": (FOLDERS, {"a.csv": table("id,label", "{n},x{odd}")}, "No column of .*a.csv"),
    "packed labels": (FOLDERS, {"labels.csv.gz": b"\x1f\x8b"}, "labels.csv.gz is not read"),
    "a list for each class": (
        FOLDERS, {f"{k}.txt": table("", "p{n}.jpg", ROWS[k::2]) for k in (0, 1)}, "share out the images"
    ),
    "labels in the names, in folders": (
        {f"{'ab'[n % 2]}/{label}.{n}.jpg": label for n, label in ROWS}, {}, "give different classes"
    ),
    "all the images again": (FOLDERS, {f"every/p{n}.jpg": PNG for n, _ in ROWS}, "may be copies"),
    "a copy of a class": (FOLDERS, {"cat (1)/1.jpg": PNG}, "like a copy of cat"),
    "a split copy within": (FOLDERS, {f"set/{s}/{n}": PNG for n in FOLDERS for s in ("train", "val")}, "set/ holds"),
    "labels joined by a sign": (
        {name: label.replace("fox", "cat+dog") for name, label in FLAT.items()},
        {"a.csv": table("file,label", "{n}.jpg,{label}").replace("fox", "cat+dog")},
        "multi-label",
    ),
    "an imported label beside Label Studio's answer": (
        FLAT,
        {"a.csv": table("image,label,choice", UPLOAD + ",{label},{label}").replace("-0.jpg,cat", "-0.jpg,dog")},
        "is the label",
    ),
    "labels in a zip": (FOLDERS, {"train_labels.csv.zip": b"PK"}, "train_labels.csv.zip is not read"),
    "a label on each line": (FOLDERS, {"labels.txt": table("", "x{odd}")}, "labels.txt"),
    "an export that failed": (FOLDERS, {"labels.csv": "file,label\n"}, "labels.csv has no rows"),
    "an export without its labels": (FOLDERS, {"a.csv": table("file,label", "p{n}.jpg,")}, "label of .* is empty"),
    "a project's own images": (FOLDERS, {"docs/logo.png": PNG}, "docs/ is named like a part"),
    "two lists of names": (
        FLAT,
        {"a.csv": NUMBERED, "classes.txt": "cat\ndog\nfox", "names.txt": "dog\ncat\nfox"},
        "name the classes differently",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", STOPPED)
def test_it_stops_and_a_key_that_it_prints_settles_it(case, tmp_path):
    images, files, message = STOPPED[case]
    with pytest.raises(InputError, match=message) as stop:
        listing_of(build(tmp_path, images, files))
    readings = [labels_of(listing_of(tmp_path, *keys)) for keys in ways_out(stop.value)]
    assert images in readings


@pytest.mark.parametrize(
    ("images", "files", "message"),
    [
        (FLAT, {"a.csv": table("id,label", "{m},{label}")}, "counted from different starts"),
        (
            {f"{folder}/{n}.png": "" for n, _ in ROWS for folder in ("batch", "masks")},
            {"a.csv": table("nr,cut,label", "{n},masks/{n}.png,{label}")},
            "which column .* names the images",
        ),
        (SITES, {"labels.npy": b""}, "labels.npy is not read"),
        ({f"{s}/{s}/{n}.jpg": "" for s in ("train", "test") for n in range(3)}, {}, "have no classes"),
        (BATCHES, {}, "look like batches"),
        (["raw/1.jpg", "processed/1.jpg"], {}, "look like versions"),
        (["image/1.jpg", "mask/m1.png"], {}, "mask/ is named like a part"),
        ([f"{n + 1}.jpg" for n, _ in ROWS], {"a.csv": table(",label", "{n},{label}")}, "counted from different starts"),
        (FLAT, {"a.json": label_studio(UPLOAD).replace('"predictions"', '"old"').replace('"annotations"', '"predictions"')}, "No labels were found"),
        (FLAT, {"a.csv": table("id,target", "{n},{k}") + " 7"}, "multi-label"),
        (SITES, {"labels.xls": b"\xd0\xcf"}, "labels.xls is not read"),
        (FLAT, {"a.csv": table("file,label", "{n}.jpg,{label}", ROWS + [(n, "x") for n in range(5)])}, "multi-label"),
        (FLAT, {"a.csv": table("image,label", "/upload/1/0000000{odd}-1.jpg,{label}")}, "would be images/1.jpg"),
        (FLAT, {"labels.csv": "version https://git-lfs.github.com/spec/v1\n"}, "Git LFS"),
        ({}, {"a.parquet": "version https://git-lfs.github.com/spec/v1\n"}, "Git LFS"),
        ({}, {"a.csv": "label,pixels\n1," + "7 " * 99}, "seems to hold pixels"),
        ({}, {"a.h5": b"", "b.zip": b""}, "It holds a.h5, b.zip. Unpack"),
    ],
)  # fmt: skip
def test_a_refusal_names_what_is_there(images, files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        listing_of(build(tmp_path, images, files))


def test_the_layout_names_the_columns_and_shows_a_row(tmp_path):
    build(tmp_path, FLAT, {"a.csv": table("lesion_id,file,dx", "L{k},{n}.jpg,{label}")})
    listing = listing_of(tmp_path, "images.label_column=dx")
    assert listing.layout == "a.csv (image: file, label: dx; images/0.jpg is cat)"
    assert ways_out(listing.findings[0]) == [["images.group_column=lesion_id"]]


def test_numbers_stay_where_a_list_of_names_may_count_from_either_end(tmp_path):
    build(tmp_path, FLAT, {"a.csv": NUMBERED, "classes.txt": "other\ncat\ndog\nfox"})
    listing = listing_of(tmp_path)
    assert listing.classes == {"0", "1", "2"}
    assert "classes.txt do not fit" in listing.findings[0]


def test_a_labels_file_in_a_folder_of_its_own_finds_the_names_above(tmp_path):
    build(tmp_path, FLAT, {"annotations/a.csv": NUMBERED, "classes.txt": "cat\ndog\nfox"})
    assert labels_of(listing_of(tmp_path / "annotations/a.csv")) == FLAT


NAMES = list(FOLDERS)


@pytest.mark.parametrize(
    "files",
    [
        {"meta/train.txt": "\n".join(NAMES[:8]), "meta/test.txt": "\n".join(NAMES[8:])},
        {"trainlist.txt": "\n".join(NAMES[:8]), "testlist.txt": "\n".join(NAMES[8:])},
        {"splits.json": json.dumps({"train": NAMES[:8], "test": NAMES[8:]})},
        {"a.csv": "\n".join(["file,is_train", *(f"{n},{int(n in NAMES[:8])}" for n in NAMES)])},
        {"a.xlsx": workbook(Train=[[n] for n in NAMES[:8]], Test=[[n] for n in NAMES[8:]])},
    ],
)
def test_lists_give_the_splits_of_images_in_class_folders(files, tmp_path):
    items = listing_of(build(tmp_path, [*FOLDERS, "cat/new.jpg"], files)).items
    expected = {n: (FOLDERS[n], "train" if n in NAMES[:8] else "test") for n in NAMES}
    assert {i.name: (i.label, i.split) for i in items} == expected | {"cat/new.jpg": ("cat", None)}


def test_a_key_for_a_column_leaves_lists_of_files_as_they_are(tmp_path):
    files = {
        "a.csv": table("file,dx,sex", "{n}.jpg,{label},{odd}"),
        "test_list.txt": "0.jpg\n1.jpg",
    }
    items = listing_of(build(tmp_path, FLAT, files), "images.label_column=dx").items
    assert [item[1:3] for item in items[:3]] == [("cat", "test"), ("dog", "test"), ("fox", None)]


def test_a_file_labels_the_split_that_has_no_class_folders(tmp_path):
    images = [*(f"train/{name}" for name in FOLDERS), "val/images/v.jpg", "test/images/t.jpg"]
    listing = listing_of(build(tmp_path, images, {"val/boxes.txt": "v.jpg\tdog\t0\t1\t5\t6"}))
    assert listing.items[-1][:3] == ("val/images/v.jpg", "dog", "validation")
    assert "1 image, such as test/images/t.jpg" in listing.findings[0]


@pytest.mark.parametrize(
    ("given", "files", "finding"),
    [
        ("a.csv", {"a.csv": table("file,label", "p{n},{label}"), "test.txt": "p1"}, "Not read: test.txt"),
        ("", {"image_labels.txt": table("", "{m} {k}")}, "Not used: No column of"),
        ("", {f"bird/{n}.pdf": "%PDF" for n, _ in ROWS}, "bird is no class"),
        ("a.csv", {"a.csv": table("file,label", "p{n},{k}"), "classes.txt": b"\xe9"}, "classes.txt is not a list"),
    ],
)  # fmt: skip
def test_what_is_left_out_is_named(given, files, finding, tmp_path):
    assert finding in listing_of(build(tmp_path, FOLDERS, files) / given).findings[0]


def test_a_look_up_that_failed_is_no_class(tmp_path):
    rows = table("file,label", "{n}.jpg,{label}").replace("\n0.jpg,cat", "\n0.jpg,#N/A")
    listing = listing_of(build(tmp_path, FLAT, {"a.csv": rows}))
    assert (listing.classes, listing.items[0].place.problem) == (set(CLASSES), "it has no label")


def test_unassigned_is_no_split(tmp_path):
    rows = "TEST,gs://b/images/0.jpg,cat\nUNASSIGNED,gs://b/images/1.jpg,dog"
    items = listing_of(build(tmp_path, FLAT, {"a.csv": rows})).items
    assert [item[1:3] for item in items] == [("cat", "test"), ("dog", None)]


def test_patterns_choose_images_and_give_groups(tmp_path):
    build(tmp_path, FLAT, {"a.csv": table("file,label", "{n}.jpg,{label}")})
    keys = "images.include=1*.jpg", "images.exclude=11.*", r"images.group_pattern=/(\d)"
    items = listing_of(tmp_path / "a.csv", *keys).items
    assert [(i.name, i.group) for i in items] == [("images/1.jpg", "1"), ("images/10.jpg", "1")]


def test_roboflows_copies_of_a_photo_are_a_group(tmp_path):
    names = [f"{label}/p{n % 6}_jpg.rf.{n:032x}.jpg" for n, label in ROWS]
    groups = {item.name: item.group for item in listing_of(write(tmp_path, names)).items}
    assert len(set(groups.values())) == 6
    assert all(groups[names[n]] == groups[names[n + 6]] for n in range(6))


def test_hugging_faces_parquet_files(tmp_path, listed):
    about = {"huggingface": json.dumps({"info": {"features": {"kind": {"names": CLASSES}}}})}
    for split, kinds in ("train", [2, 0]), ("validation", [1]), ("test", [-1]):
        images = [{"bytes": b"%d" % kind, "path": None} for kind in kinds]
        columns = {"image": images, "kind": kinds, "note": ["x"] * len(kinds)}
        write(tmp_path, {f"data/{split}-00000-of-00001.parquet": parquet(columns, about)})
    listing = listed(tmp_path)
    contents = read_places(item.place for item in listing.items)
    assert [(*item[1:3], data) for item, data in zip(listing.items, contents, strict=True)] == [
        ("fox", "train", b"2"),
        ("cat", "train", b"0"),
        ("dog", "validation", b"1"),
    ]
    assert "for lack of labels: 1 image" in listing.findings[0]


@pytest.mark.parametrize(("suffix", "text"), [("cls", "{}"), ("json", '{{"label": "{}"}}')])
def test_webdataset_shards(suffix, text, tmp_path):
    for shard, rows in ("train-000.tar", ROWS[:8]), ("test-000.tar", ROWS[8:]):
        with tarfile.open(tmp_path / shard, "w") as archive:
            for at, (_, label) in enumerate(rows):
                for name, data in (
                    (f"{at}.png", PNG),
                    (f"{at}.{suffix}", text.format(label).encode()),
                ):
                    info = tarfile.TarInfo(name)
                    info.size = len(data)
                    archive.addfile(info, io.BytesIO(data))
    assert {item.name: item[1:3] for item in listing_of(tmp_path).items} == {
        f"{split}-000.tar/{n % 8}.png": (label, split)
        for n, label in ROWS
        for split in ["train" if n < 8 else "test"]
    }


@pytest.mark.parametrize(
    ("page", "classes"),
    [("gbk", "猫 狗"), ("cp866", "кот пес"), ("cp932", "ネコ ソファ"), ("cp850", "Käfer Möwe")],
)
def test_a_zip_in_a_windows_code_page(page, classes, tmp_path):
    class InCodePage(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # noqa: N802
            return self.filename.encode(page), self.flag_bits

    with zipfile.ZipFile(data := tmp_path / "a.zip", "w") as archive:
        for label in classes.split():
            archive.writestr(InCodePage(f"{label}/a.png"), PNG)
    keys = []
    if page != "cp850":
        with pytest.raises(InputError, match="not UTF-8") as stop:
            listing_of(data)
        keys = [f"images.zip_encoding={page}"]
        assert keys in ways_out(stop.value)
    assert listing_of(data, *keys).classes == set(classes.split())


CELLS = ["{path}", "{file}", "{stem}", "C:\\me\\{path}", "/data/upload/1/0a1b2c3d-{file}"]
DISTRACTIONS = {
    "id": lambda n: n + 1,
    "": lambda n: n,
    "row": lambda n: 11 - n,
    "x": lambda n: (n + 5) % 12,
    "y": lambda n: n % 2,
    "site": lambda n: "ab"[n % 2],
    "category": lambda n: n % 4,
    "mask": lambda n: f"masks/{n}.png",
    "similar": lambda n: f"{(n + 1) % 12}.jpg",
    "url": lambda n: f"https://h.example/{n}x",
    "caption": lambda n: f"seen on day {n}",
}


@fuzz(200)
@given(
    folder=st.sampled_from(["", "images/", "batch{odd}/", "site_{odd}/", "{label}/"]),
    stem=st.sampled_from(["{n}", "{n:03}", "IMG_{n}"]),
    cell=st.sampled_from(CELLS),
    image_column=st.sampled_from(["file", "image", "Bild"]),
    label_column=st.sampled_from(["label", "class", "species"]),
    extras=st.lists(st.sampled_from(list(DISTRACTIONS)), unique=True, max_size=4),
    file=st.sampled_from(["labels.csv", "export.csv", "annotations/a.json", "a.tsv"]),
    has_masks=st.booleans(),
    has_header=st.booleans(),
    whole_folder=st.booleans(),
    random=st.randoms(),
)
def test_any_layout_and_table_give_the_true_pairing_or_a_stop(
    folder, stem, cell, image_column, label_column, extras, file, has_masks, has_header,
    whole_folder, random,
):  # fmt: skip
    assume(label_column != "species" or "category" not in extras)  # That name says "label".
    assume(cell != "{stem}" or "similar" not in extras)  # A file's name outranks a bare number.
    truth, masks, rows = {}, [], []
    for n, label in ROWS:
        name = stem.format(n=n)
        path = f"{folder.format(odd=n % 2, label=label)}{name}.jpg"
        truth[path] = label
        masks += [f"masks/{name}.png"] * has_masks
        row = {image_column: cell.format(path=path, file=f"{name}.jpg", stem=name)}
        rows.append(row | {label_column: label} | {key: DISTRACTIONS[key](n) for key in extras})
    header = random.sample(list(rows[0]), len(rows[0]))
    random.shuffle(rows)
    lines = [header] * has_header + [[str(row[key]) for key in header] for row in rows]
    text = "\n".join(map(("\t" if file.endswith("tsv") else ",").join, lines))
    with tempfile.TemporaryDirectory() as root:
        text = json.dumps(rows) if file.endswith("json") else text
        data = build(Path(root), [*truth, *masks], {file: text})
        try:
            listing = listing_of(data if whole_folder else data / file)
        except InputError:
            is_plain = has_header and image_column == "file" and label_column == "label"
            assert (
                extras or has_masks or not is_plain
            )  # Stopping at everything would pass otherwise.
            return
    assert labels_of(listing) == truth
