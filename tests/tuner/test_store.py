import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pixelgate.components.artifacts.store import ResultStore, keep_only


def entries(keys):
    return {key: np.full(3, key % 1000, np.float32) for key in keys}


def test_kinds_are_kept_apart(tmp_path):
    ResultStore(tmp_path, "one").add(entries([-(2**63)]))
    assert list(ResultStore(tmp_path, "one").read()) == [-(2**63)]
    assert ResultStore(tmp_path, "other").read() == {}


@given(st.integers(0, 500), st.booleans())
def test_a_damaged_pack_is_a_miss_and_never_a_wrong_result(position, cut):
    with tempfile.TemporaryDirectory() as folder:
        store = ResultStore(Path(folder), "kind")
        store.add(entries([1, 2]))
        (pack,) = Path(folder).glob("*/*.npz")
        store.add(entries([3]))
        data = bytearray(pack.read_bytes())
        data[position] ^= 0x10
        pack.write_bytes(data[:position] if cut else data)
        found = store.read()
    assert 3 in found
    assert all((value == key).all() for key, value in found.items())


def test_a_moving_window_of_images_takes_bounded_room(tmp_path):
    store = ResultStore(tmp_path, "kind")
    for night in range(100):
        store.add(entries(range(10 * night, 10 * night + 10)))
        window = set(range(max(0, 10 * night - 390), 10 * night + 10))
        keep_only(tmp_path, window)
    assert window <= store.read().keys()
    assert len(store.read()) <= 2 * len(window)
    assert len(list(tmp_path.glob("*/*"))) < 40
