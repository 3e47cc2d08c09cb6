"""Types every command of the walk-through, with digits for photos and a short training."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.faults.commands import pixelgate
from tests.support import QUICK, digits
from tests.test_project import WALKTHROUGH, examples

CLASSES = ("cardboard", "glass", "metal", "plastic")
FOLDERS = {"photos": range(60), "week2": range(60, 80), "camera": range(80, 100)}


def lay_out_folders():
    images, labels = digits(len(CLASSES), 100)
    for label, name in enumerate(CLASSES):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(labels == label))
        for folder, part in FOLDERS.items():
            for number in part:
                image, place = Image.fromarray(images[rows[number]]), Path(folder, name)
                if folder == "camera":
                    image, place = image.point(lambda shade: shade // 3), Path(folder)
                place.mkdir(parents=True, exist_ok=True)
                image.save(place / f"{name}{number}.jpg", quality=95)


def type_in(line):
    """Gives what a pixelgate command printed, as JSON."""
    program, *arguments = shlex.split(line, comments=True)
    if program != "pixelgate":
        subprocess.run(["sh", "-c", line], check=True)
        return None
    quick = [f"--set={option}" for option in QUICK if arguments[0] == "run"]
    ended = pixelgate(*arguments, *quick)
    promised = re.search(r"# exits with (\d)", line)
    assert ended.status == (int(promised[1]) if promised else 0), f"{line}\n{ended.errors}"
    return ended


@pytest.mark.slow
def test_the_walkthrough_goes_as_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_folders()
    said = {}
    for line in "".join(examples(WALKTHROUGH, "sh")).splitlines():
        if ended := type_in(line):
            said.setdefault(line.split()[1], []).append(ended)

    first, stopped, mended = (ended.json for ended in said["run"])
    assert [run["version"] for run in (first, stopped, mended)] == [1, 1, 2]
    assert {image["suggestion"] for image in stopped["disputed"]} == {"cardboard"}
    assert said["triage"][0].json["drifted"]
    assert len(list(Path("to-label").glob("*/*.jpg"))) == 20
    assert Path("sorter.onnx").is_file()
