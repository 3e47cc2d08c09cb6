"""Classifies a folder with an ONNX or LiteRT file, as docs/export.md does. Needs no TensorFlow.

python -m benchmarks.callers FILE FOLDER
"""

import json
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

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


def main() -> None:
    _, file, folder = sys.argv
    classify, shape, classes = (open_onnx if file.endswith(".onnx") else open_litert)(file)
    documented: dict[str, Callable[..., np.ndarray]] = {}
    exec(re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text())[0], documented)
    for path in sorted(Path(folder).rglob("*.*")):
        [probabilities] = classify(documented["prepare"](path, *shape))
        label, confidence = classes[probabilities.argmax()], float(probabilities.max())
        print(json.dumps({"path": str(path), "label": label, "confidence": confidence}))


if __name__ == "__main__":
    main()
