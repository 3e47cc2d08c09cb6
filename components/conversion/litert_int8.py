"""Stores a LiteRT model's kernels in 8 bits, with a scale for each channel.

They still compute in floats. The converter's own int8 rounds the activations too, which costs a
transformer several points.
"""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_OPS = schema.BuiltinOperator
_CHANNEL_AXES = {_OPS.FULLY_CONNECTED: 0, _OPS.CONV_2D: 0, _OPS.DEPTHWISE_CONV_2D: 3}
_SMALLEST_KERNEL = 1024
_VERSION_WITH_CHANNELS = 5


def with_kernels_in_int8(file: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(file)
    widening = schema.OperatorCodeT()
    widening.builtinCode = widening.deprecatedBuiltinCode = _OPS.DEQUANTIZE
    widening.version = _VERSION_WITH_CHANNELS
    model.operatorCodes.append(widening)

    for graph in model.subgraphs:
        for operator in list(graph.operators):
            axis = _CHANNEL_AXES.get(model.operatorCodes[operator.opcodeIndex].builtinCode)
            if axis is None or not (stored := _rounded(model, graph, operator.inputs[1], axis)):
                continue
            widen = schema.OperatorT()
            widen.opcodeIndex = len(model.operatorCodes) - 1
            widen.inputs, widen.outputs = [len(graph.tensors)], [operator.inputs[1]]
            graph.tensors.append(stored)
            graph.operators.insert(0, widen)

    used = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors}
    used |= {entry.buffer for entry in model.metadata or []}
    for unused in set(range(len(model.buffers))) - used:
        model.buffers[unused].data = None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _rounded(
    model: schema.ModelT, graph: schema.SubGraphT, index: int, axis: int
) -> schema.TensorT | None:
    """A new tensor that holds the kernel's values. The kernel itself is left without any."""
    tensor = graph.tensors[index]
    data = model.buffers[tensor.buffer].data
    if data is None or tensor.type != schema.TensorType.FLOAT32:
        return None
    kernel = np.frombuffer(data, np.float32)
    # A matrix that is mostly zeros resizes the image, and rounding it would draw stripes.
    if kernel.size < _SMALLEST_KERNEL or np.mean(kernel == 0) > 0.5:
        return None
    kernel = kernel.reshape(tensor.shape)
    inputs = tuple(other for other in range(kernel.ndim) if other != axis)
    scale = np.maximum(np.abs(kernel).max(inputs, keepdims=True) / 127, np.finfo(np.float32).tiny)

    steps, stored = schema.BufferT(), schema.TensorT()
    steps.data = np.rint(kernel / scale).astype(np.int8).ravel().view(np.uint8)
    stored.name, stored.shape = tensor.name + b"/steps", tensor.shape
    stored.type, stored.buffer = schema.TensorType.INT8, len(model.buffers)
    stored.quantization = schema.QuantizationParametersT()
    stored.quantization.scale = scale.ravel()
    stored.quantization.zeroPoint = np.zeros(scale.size, np.int64)
    stored.quantization.quantizedDimension = axis
    model.buffers.append(steps)
    tensor.buffer = 0  # The empty one.
    return stored
