import gzip
import pickle
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from pixelgate.components.common.errors import InputError
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.example_gen.sources.item import read_places
from tests.example_gen.files import cifar_binary, cifar_planes, colour_images, idx, write
from tests.fuzzing import damaged, fuzz

COLOUR, LABELS = colour_images(4), np.array([0, 1, 2, 1])
GREY = COLOUR[..., :1]
NAMES = ["0", "1", "2", "1"]
BATCH = {b"data": cifar_planes(COLOUR), b"labels": LABELS.tolist()}


def contents(listing):
    places = [item.place for item in listing.items]
    pixels = np.frombuffer(b"".join(read_places(places)), np.uint8).reshape(-1, *places[0].shape)
    return pixels.tolist(), [item.label for item in listing.items]


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        (COLOUR / 255, LABELS.astype("f4"), COLOUR),
        (COLOUR.astype("f2"), LABELS[:, None], COLOUR),
        (COLOUR.astype("u2") * 257, np.eye(3)[LABELS], COLOUR),
        (COLOUR.transpose(0, 3, 1, 2).astype("i8"), LABELS.astype(str), COLOUR),
        (np.asfortranarray(COLOUR), LABELS.astype(bytes), COLOUR),
        (GREY.reshape(4, -1) / np.float32(255), LABELS, GREY),
        (GREY[..., 0] > 99, LABELS, (GREY > 99) * 255),
    ],
)
def test_arrays_of_any_usual_type_and_order(x, y, expected, listed, tmp_path):
    np.savez(tmp_path / "a.npz", X_train=x, y_train=y)
    assert contents(listed(tmp_path / "a.npz")) == (expected.tolist(), NAMES)


def test_loose_npy_files_with_class_names(listed, tmp_path):
    for name, array in {"test_images": GREY, "test_labels": LABELS, "classes": [*"abc"]}.items():
        np.save(tmp_path / name, array)
    assert [item[1:3] for item in listed(tmp_path).items] == [(c, "test") for c in "abcb"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": COLOUR.reshape(4, -1)}, "size and order are ambiguous"),
        ({"x": COLOUR[:, :3]}, "ambiguous whether the channels come first or last"),
        ({"x": COLOUR / 127.5 - 1}, "from -1 to 1, so their scale is ambiguous"),
        ({"x": COLOUR * np.nan}, "NaN"),
        ({"y": LABELS[:3]}, "4 images, but has 3 labels"),
        ({"y": LABELS / 2}, "whole numbers"),
        ({"y": np.ones((4, 3))}, "not one-hot"),
        ({"y": LABELS.astype(object)}, "can run code"),
        ({"x_test": COLOUR}, "needs pairs"),
    ],
)
def test_arrays_that_are_ambiguous_or_wrong_say_so(arrays, message, listed, tmp_path):
    np.savez(tmp_path / "a.npz", **{"x": COLOUR, "y": LABELS} | arrays)
    with pytest.raises(InputError, match=message):
        listed(tmp_path / "a.npz")


@pytest.mark.parametrize("protocol", [None, 2, 4, 5])
def test_cifar_batches(protocol, listed, tmp_path):
    files = {"test_batch.bin": cifar_binary(COLOUR, LABELS), "batches.meta.txt": "a\nb\nc\n\n"}
    if protocol:
        batch = BATCH if protocol > 2 else {"data": BATCH[b"data"], "labels": list(LABELS)}
        meta = {"label_names": [*"abc"]}
        files = {"test_batch": pickle.dumps(batch, protocol), "batches.meta": pickle.dumps(meta)}
    archive = shutil.make_archive(tmp_path / "a", "gztar", write(tmp_path / "in", files))
    for data in (archive, tmp_path / "in", tmp_path / "in" / next(iter(files))):
        assert contents(listed(data)) == (COLOUR.tolist(), [*"abcb"])


def test_a_pickles_code_never_runs(listed, tmp_path):
    class Saves:
        def __reduce__(self):
            return np.save, (str(tmp_path / "ran"), 1)

    class Prints:
        def __reduce__(self):
            return print, ("ran",)

    for value, message in [(Saves(), "no `data`"), (Prints(), "asks to run builtins.print")]:
        with pytest.raises(InputError, match=message):
            listed(write(tmp_path, {"test_batch": pickle.dumps(BATCH | {b"data": value})}))
    assert not list(tmp_path.glob("ran*"))


def test_svhn_has_its_images_last_and_its_zero_as_ten(listed, tmp_path):
    savemat(tmp_path / "test_32x32.mat", {"X": np.moveaxis(COLOUR, 0, 3), "y": [10, 1, 2, 1]})
    listing = listed(tmp_path)
    assert contents(listing) == (COLOUR.tolist(), NAMES)
    assert listing.items[0].split == "test"


IMAGES, INDEX = idx(GREY[:, :5, :5, 0]), idx(LABELS)
ONE = {b"labels": [0], b"data": BATCH[b"data"][:1]}
WHOLE = {
    "a-images-idx3-ubyte": [IMAGES],
    "a-labels-idx1-ubyte": [INDEX],
    "a-images-idx3-ubyte.gz": [gzip.compress(IMAGES, mtime=0)],
    "test_batch.bin": [cifar_binary(COLOUR, LABELS)],
    "test_batch": [
        *(pickle.dumps(ONE, protocol) for protocol in (4, 0, 2, 5)),
        pickle.dumps(ONE | {b"labels": [LABELS[0]]}, 3),
    ],
    "batches.meta": [pickle.dumps({b"label_names": [b"a", b"b", b"c"]}, 2)],
}
PARTNERS = {
    "a-images-idx3-ubyte": "a-labels-idx1-ubyte",
    "a-images-idx3-ubyte.gz": "a-labels-idx1-ubyte",
    "a-labels-idx1-ubyte": "a-images-idx3-ubyte",
    "batches.meta": "test_batch",
}


@pytest.mark.parametrize("name", WHOLE)
@fuzz(120)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_and_nothing_else(name, data):
    partner = PARTNERS.get(name, name)
    files = {partner: WHOLE[partner][0]} | {name: data.draw(damaged(*WHOLE[name]))}
    with tempfile.TemporaryDirectory() as root, suppress(InputError):
        listing = open_source(str(write(Path(root, "data"), files))).read(Path(root))
        places = [item.place for item in listing.items]
        for place, pixels in zip(places, read_places(places), strict=True):
            assert len(pixels) == np.prod(place.shape)


@pytest.mark.parametrize(
    "nesting", [pickle.TUPLE1 * 300_000, (pickle.DUP + pickle.TUPLE2) * 100], ids=["deep", "wide"]
)
def test_a_key_that_could_never_be_hashed_is_refused(nesting, listed, tmp_path):
    key = pickle.EMPTY_TUPLE + nesting
    batch = pickle.EMPTY_DICT + key + pickle.NONE + pickle.SETITEM + pickle.STOP
    with pytest.raises(InputError, match="Cannot read test_batch"):
        listed(write(tmp_path, {"test_batch": batch}))
