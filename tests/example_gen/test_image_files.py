import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from pixelgate.components.images.files import WORKDIR_MARKER, find_images, read_images
from tests.example_gen.files import PNG, write
from tests.support import write_folders


def names(root):
    return [os.path.relpath(path, root) for path in find_images(root)]


def reasons(*paths):
    return [str(read) for _, read in read_images(paths) if not isinstance(read, bytes)]


def test_images_go_by_content_and_litter_is_passed_over(tmp_path):
    litter = ["._a.png", "__MACOSX/a.png", ".ipynb_checkpoints/a.png", "shot.NEF"]
    write(tmp_path, dict.fromkeys(["a.PNG", "no extension", "b.dat", *litter], PNG))
    write(tmp_path, {"Thumbs.db": b"\xd0\xcf", "cars.txt": b"BMW, Audi and other makes of car"})
    write(tmp_path, {"broken.jpg": b"", "clip.mp4": b"\0\0\0\x18ftypmp42"})
    write(tmp_path, {f"work/{WORKDIR_MARKER}": b"{}", "work/plot.png": PNG})
    os.mkfifo(tmp_path / "pipe.png")
    assert names(tmp_path) == ["a.PNG", "b.dat", "broken.jpg", "no extension"]


def test_links_are_followed_but_never_in_a_circle(tmp_path):
    write(tmp_path, {"data/cat/a.png": PNG, "elsewhere/b.png": PNG})
    data = tmp_path / "data"
    for link, target in {
        "dog": "../elsewhere",
        "cat/up": "..",
        "out": "..",
        "x.png": "x.png",
    }.items():
        (data / link).symlink_to(target)
    assert names(data) == ["cat/a.png", "dog/b.png", "x.png"]
    assert reasons(data) == ["too many levels of symbolic links"]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_as_its_folder_does(tmp_path, kind):
    data = write(write_folders(tmp_path / "data", per_class=2), {"._a.png": PNG, "a.txt": b"a"})
    archive = shutil.make_archive(tmp_path / "packed", kind, data)
    packed = {name.removeprefix(archive): read for name, read in read_images([archive])}
    assert packed == {name.removeprefix(str(data)): read for name, read in read_images([data])}
    assert len(packed) == 6


def test_a_bad_path_gets_a_reason_and_the_rest_are_read(tmp_path):
    write(tmp_path, {"a.png": PNG, "bad.zip": b"PK", "empty/a.txt": b"", "huge.png": b""})
    os.truncate(tmp_path / "huge.png", 200_000_001)
    paths = [tmp_path / name for name in ["gone.png", "bad.zip", "empty", "huge.png", "a.png"]]
    *bad, good = [read for _, read in read_images(paths)]
    for reason, cause in zip(bad, ["no such file", "damaged", "no images", "200 MB"], strict=True):
        assert cause in str(reason)
    assert good == PNG


@pytest.mark.parametrize("kept", [700, 1024, 1100, 2048])
def test_a_tar_that_is_cut_off_anywhere_says_so(tmp_path, kept):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name in "abc":
            info = tarfile.TarInfo(f"{name}.png")
            info.size = len(PNG)
            archive.addfile(info, io.BytesIO(PNG))
    os.truncate(tmp_path / "a.tar", kept)
    assert "cut off" in reasons(tmp_path / "a.tar")[0]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE])
def test_a_tar_that_would_expand_without_bound_is_refused_from_its_header(tmp_path, kind):
    info = tarfile.TarInfo("a.png")
    info.size, info.type = 5 * 10**9, kind
    (tmp_path / "a.tar").write_bytes(info.tobuf())
    assert "expands to more than 200 times" in reasons(tmp_path / "a.tar")[0]


def test_a_zip_that_would_expand_without_bound_is_refused_from_its_index(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", PNG)
        archive.getinfo("a.png").file_size = 2 * 10**9
    assert "expands to more than 200 times" in reasons(tmp_path / "a.zip")[0]


def test_reading_images_loads_no_tensorflow():
    code = "import sys, pixelgate.components.images.files; print('tensorflow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
