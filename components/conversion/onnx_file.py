"""Writes and runs ONNX files."""

import json
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import tf2onnx
from onnx import helper, numpy_helper

from pixelgate.components.conversion.source import Source

_OPSET = 17
_SMALLEST_KERNEL_IN_INT8 = 1024
_WITH_KERNELS = {"Conv", "Gemm", "MatMul"}


def write(source: Source, path: Path, int8: bool) -> None:
    # Or it copies the graph before each of its optimizers, which takes gigabytes for DINOv2.
    os.environ.setdefault(tf2onnx.constants.ENV_TF2ONNX_CATCH_ERRORS, "false")
    [pixels], [probabilities] = source.frozen.inputs, source.frozen.outputs
    model, _ = tf2onnx.convert.from_graph_def(
        source.frozen.graph.as_graph_def(),
        name="classifier",
        input_names=[pixels.name],
        output_names=[probabilities.name],
        tensors_to_rename={pixels.name: "pixels", probabilities.name: "probabilities"},
        opset=_OPSET,
    )
    for tensor in [*model.graph.input, *model.graph.output]:
        tensor.type.tensor_type.shape.dim[0].dim_param = "N"
    helper.set_model_props(model, {"classes": json.dumps(source.info.classes, ensure_ascii=False)})
    if int8:
        _store_kernels_in_int8(model.graph)
    onnx.save(model, path, format="protobuf")


def load(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    options = onnxruntime.SessionOptions()
    # Its idle threads would take the cores from the SavedModel, which runs by turns with it.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda pixels: session.run(["probabilities"], {"pixels": pixels})[0]


def _store_kernels_in_int8(graph: onnx.GraphProto) -> None:
    """They still compute in floats. ONNX Runtime's integer ops round all of their input on one
    scale, and a transformer's few huge activations then leave nothing of the others."""
    users = {node.input[1]: node.op_type for node in graph.node if node.op_type in _WITH_KERNELS}
    for stored in [each for each in graph.initializer if each.name in users]:
        name, kernel = stored.name, numpy_helper.to_array(stored)
        # A matrix that is mostly zeros resizes the image, and rounding it would draw stripes.
        if kernel.size < _SMALLEST_KERNEL_IN_INT8 or np.mean(kernel == 0) > 0.5:
            continue
        inputs = tuple(range(1, kernel.ndim)) if users[name] == "Conv" else 0
        largest = np.abs(kernel).max(axis=inputs, keepdims=True)
        scale = np.maximum(largest / 127, np.finfo(np.float32).tiny)
        steps = np.rint(kernel / scale).astype(np.int8)
        stored.CopyFrom(numpy_helper.from_array(steps, f"{name}/steps"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}/scale"))
        # The runtime works these two out once, as it loads the file.
        cast = helper.make_node(
            "Cast", [stored.name], [f"{name}/floats"], to=onnx.TensorProto.FLOAT
        )
        graph.node.insert(0, helper.make_node("Mul", [*cast.output, f"{name}/scale"], [name]))
        graph.node.insert(0, cast)
