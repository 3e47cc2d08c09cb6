"""Classifies a folder with an ONNX or LiteRT file, as docs/export.md does. Needs no TensorFlow.

python -m benchmarks.callers FILE FOLDER [--against ANSWERS]
"""

import argparse
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

PAGE = Path(__file__).parents[1] / "docs/export.md"

Opened = tuple[Callable[[np.ndarray], np.ndarray], list[int], list[str]]
"""From pixels to probabilities; the size of an image; the classes."""


def open_onnx(file: str) -> Opened:
    import onnxruntime

    session = onnxruntime.InferenceSession(file)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    shape = session.get_inputs()[0].shape[1:]
    return lambda pixels: session.run(None, {"pixels": pixels})[0], shape, classes


def open_litert(file: str) -> Opened:
    from ai_edge_litert.interpreter import Interpreter

    classify = Interpreter(file).get_signature_runner()
    classes = json.loads(zipfile.ZipFile(file).read("classes.json"))
    shape = classify.get_input_details()["pixels"]["shape"][1:]
    return lambda pixels: classify(pixels=pixels)["probabilities"], shape, classes


def answers(file: str, folder: Path) -> Iterator[dict[str, Any]]:
    classify, shape, classes = (open_onnx if file.endswith(".onnx") else open_litert)(file)
    documented: dict[str, Callable[..., np.ndarray]] = {}
    exec(re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text())[0], documented)
    for path in sorted(folder.rglob("*.*")):
        [probabilities] = classify(documented["prepare"](path, *shape))
        label, confidence = classes[probabilities.argmax()], float(probabilities.max())
        yield {"path": str(path), "label": label, "confidence": confidence}


def show_agreement(found: list[dict[str, Any]], against: Path) -> None:
    expected = {row["path"]: row for row in map(json.loads, against.read_text().splitlines())}
    pairs = [(row, expected[row["path"]]) for row in found]
    same = sum(one["label"] == other["label"] for one, other in pairs)
    gaps = [abs(one["confidence"] - other["confidence"]) for one, other in pairs]
    print(f"The same label for {same} of {len(pairs)} files.")
    print(f"Confidence differs by {np.mean(gaps):.2g} on average, and at most {max(gaps):.2g}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--against", type=Path, help="what `predict FOLDER --json` printed")
    options = parser.parse_args()
    found = list(answers(options.file, options.folder))
    if options.against:
        show_agreement(found, options.against)
    else:
        print(*map(json.dumps, found), sep="\n")


if __name__ == "__main__":
    main()
