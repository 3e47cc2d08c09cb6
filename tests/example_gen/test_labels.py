import json

import pytest

from pixelgate.components.common.errors import InputError
from tests.example_gen.files import write

ROWS = {"img/a 1.png": "007", "img/é.png": "NA", "img/c.png": "None", "img/d.png": "1.50"}
CLEAN = "path,label\n" + "".join(f"{name},{label}\n" for name, label in ROWS.items())
BODY = CLEAN.partition("\n")[2]
RECORDS = [{"Image": name, "label": label} for name, label in ROWS.items()]


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "data", list(ROWS))


def labels(listing):
    assert not any(item.place.problem for item in listing.items)
    return {item.name: item.label for item in listing.items}


TEXTS = {
    "clean": CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "backslashes": CLEAN.replace("/", "\\"),
    "header case": " File Name ,LABEL\n" + BODY,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    "title": "Our labels\nexported,Monday\n\n" + CLEAN,
    "footer": CLEAN + "Made with a spreadsheet\n",
    "no header": BODY,
    "own header": "Meine Bilder\nDatei,Klasse\n" + BODY,
    "no extension": CLEAN.replace(".png", ""),
    "no folder": CLEAN.replace("img/", ""),
    "name case": CLEAN.replace("img/c.png", "IMG/C.PNG"),
    "other accent": CLEAN.replace("é", "e\u0301"),
    "another machine's paths": CLEAN.replace("img/", "C:\\Users\\me\\img\\"),
    "pandas index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "all at once": "\ufeffTitle;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n;\r\n"),
}
JSONS = {
    "records": json.dumps(RECORDS),
    "lines": "\n\n".join(map(json.dumps, RECORDS)),
    "wrapped": json.dumps({"version": 1, "classes": ["a"], "annotations": RECORDS}),
    "pairs": json.dumps(list(ROWS.items())).replace('"1.50"', "1.50"),
    "name to label": json.dumps(ROWS),
    "name to record": json.dumps({name: {"label": label} for name, label in ROWS.items()}),
    "label to names": json.dumps({label: [name] for name, label in ROWS.items()}),
}


@pytest.mark.parametrize("form", [*TEXTS, *JSONS])
def test_a_labels_file_reads_the_same_however_it_was_saved(form, root, listed):
    name = "labels.csv" if form in TEXTS else "labels.json"
    write(root, {name: (TEXTS | JSONS)[form]})
    assert labels(listed(root / name)) == labels(listed(root)) == ROWS


@pytest.mark.parametrize("given", ["", "labels/labels.json"])
def test_lists_of_pairs_for_train_and_val(given, listed, tmp_path):
    lists = {"train": [["0", 5], ["1", 0]], "val": [["2", 5]]}
    write(tmp_path, [f"images/{number}.jpg" for number in range(3)])
    write(tmp_path, {"labels/labels.json": json.dumps(lists)})
    assert [item[:3] for item in listed(tmp_path / given).items] == [
        ("images/0.jpg", "5", "train"),
        ("images/1.jpg", "0", "train"),
        ("images/2.jpg", "5", "validation"),
    ]


def test_split_and_group_columns(root, listed):
    write(root, {"a.csv": "Set,path,kind,shoot\nTrain,c,x,1\nTEST,d,y,2\n,é,y,\n"})
    items = listed(root / "a.csv", group_column="Shoot").items
    assert [(i.label, i.split, i.group) for i in items] == [
        ("x", "train", "1"),
        ("y", "test", "2"),
        ("y", None, ""),
    ]


def test_a_column_for_each_class(root, listed):
    write(root, {"a.csv": "filename, cat, dog\nc.png, 0, 1\nd.png, 1, 0\n"})
    assert labels(listed(root / "a.csv")) == {"img/c.png": "dog", "img/d.png": "cat"}


def test_a_competition_folder_uses_neither_its_test_images_nor_its_sample(listed, tmp_path):
    write(tmp_path, ["train/1.png", "train/2.png", "test/1.png", "test/3.png"])
    tables = {"train.csv": "id,label\n1,a\n2,b\n3,b\n", "sample_submission.csv": "id,label\n1,a\n"}
    items = listed(write(tmp_path, tables)).items
    assert [(item.name, item.place.problem) for item in items] == [
        ("train/1.png", ""),
        ("train/2.png", ""),
        ("3", "no such image"),
    ]


def test_the_name_of_a_wrapping_folder_is_no_split(listed, tmp_path):
    files = {f"my test/{name}": b"" for name in ROWS} | {"my test/train.csv": TEXTS["no folder"]}
    assert list(labels(listed(write(tmp_path, files))).values()) == list(ROWS.values())


def test_a_labels_file_overrules_folders_that_are_only_batches(listed, tmp_path):
    write(tmp_path, ["part1/a.png", "part2/b.png", "part2/c.png"])
    listing = listed(write(tmp_path, {"data.csv": "image,class\na,cat\nb,dog\n"}))
    assert labels(listing) == {"part1/a.png": "cat", "part2/b.png": "dog"}
    assert "1 image, such as part2/c.png" in listing.findings[0]


@pytest.mark.parametrize(
    ("rows", "splits"),
    [
        ({"i/train/a": "x", "i/train/b": "y", "i/Test/c": "x"}, ["train", "train", "test"]),
        ({"train/a": "x", "train/b": "x", "test tube/c": "y"}, [None] * 3),
    ],
)
def test_split_folders_count_where_the_rows_give_no_split(rows, splits, listed, tmp_path):
    write(tmp_path, [f"{name}.png" for name in rows])
    items = listed(write(tmp_path, {"labels.json": json.dumps(rows)})).items
    assert [item.split for item in items] == splits


def test_a_file_of_groups_gives_them_to_the_images_in_class_folders(listed, tmp_path):
    write(tmp_path, ["cat/a.png", "dog/b.png"])
    listing = listed(write(tmp_path, {"shots.csv": "file,group\na.png,1\nb.png,1\n"}))
    assert [(item.label, item.group) for item in listing.items] == [("cat", "1"), ("dog", "1")]


def test_a_missing_image_or_label_is_skipped_with_its_reason(root, listed):
    write(root, {"a.csv": CLEAN.replace("None", "") + "other/d.png,x\n"})
    problems = {item.name: item.place.problem for item in listed(root / "a.csv").items}
    assert problems["img/c.png"] == "it has no label"
    assert problems["other/d.png"] == "no such image"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": CLEAN + "img/c.png,red, small\n"}, "line 6: it has more cells"),
        ({"a.csv": CLEAN.replace("NA", '"NA')}, "open quote"),
        ({"a.csv": CLEAN.encode("cp1252")}, "line 3, is not UTF-8"),
        ({"a.csv": "path,label,split\nc,x,holdout\n"}, "line 2: the split is 'holdout'"),
        ({"a.csv": "path,colour,size\nc,red,big\n"}, "images.label_column"),
        ({"a.csv": "path,label,Label\nc,x,y\n"}, "two columns called label"),
        ({"a.csv": "path,label\nnone.png,x\n"}, "names an image that is there"),
        (
            {"a.csv": "path,label\nc,x\nd,y\né,y\n", "old/c.png": b""},
            "may be img/c.png or old/c.png",
        ),
        ({"a.csv": ""}, "no rows"),
        ({"a.csv": CLEAN, "b.csv": CLEAN}, "both a.csv and b.csv"),
        ({"a.json": '[{"file": "c", "label": ["x", "y"]}]'}, "entry 1: .* several labels"),
        ({"a.json": '{"c": "x", "c": "y"}'}, "twice"),
        ({"a.json": "[" * 100_000}, "Cannot read"),
        ({"a.jsonl": '["c", "x"]\n["d"'}, "line 2, is not JSON"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(files, message, root, listed):
    with pytest.raises(InputError, match=message):
        listed(write(root, files))
