"""Rebuilds a built-in network from Keras's own layers, so that its file opens without pixelgate."""

from functools import singledispatch
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from pixelgate.components.networks import kernel_head, quick_layers, transformer


def in_stock_layers(network: keras.Model) -> keras.Model:
    """With the same weights, and the same answers."""
    if isinstance(network, keras.Sequential):  # Keras would not let its layers be replaced.
        network = keras.Model(network.inputs[0], network.outputs[0])
    return keras.models.clone_model(network, clone_function=lambda same: same, call_function=_call)


@singledispatch
def _call(layer: keras.Operation, *arguments: Any, **options: Any) -> Any:
    """Applies what stands for `layer` to its inputs."""
    if type(layer).__module__ != quick_layers.__name__:
        return layer(*arguments, **options)
    slower: type[keras.Layer] = type(layer).__bases__[0]
    return _apply(slower.from_config(layer.get_config()), layer.get_weights(), *arguments)


@_call.register
def _resample(layer: transformer.Resample, images: KerasTensor) -> KerasTensor:
    _, height, width, channels = images.shape
    across = layers.EinsumDense("bhwc,wx->bhxc", (height, layer.width, channels), trainable=False)
    down = layers.EinsumDense(
        "bhxc,hy->byxc", (layer.height, layer.width, channels), trainable=False
    )
    narrowed = _apply(across, [transformer.resampling(width, layer.width)], images)
    return _apply(down, [transformer.resampling(height, layer.height)], narrowed)


@_call.register
def _tokens(layer: transformer.Tokens, patches: KerasTensor) -> KerasTensor:
    positions, prefix = layer.get_weights()
    width = patches.shape[-1]
    row = layers.ZeroPadding1D((layer.FIRST_PATCH, 0))(layers.Reshape((-1, width))(patches))
    return row + np.vstack([prefix[0], positions.reshape(-1, width)])[None]


@_call.register
def _block(layer: transformer.Block, x: KerasTensor) -> KerasTensor:
    weights = {weight.name: weight.numpy() for weight in layer.weights}
    width = x.shape[-1]
    by_head = width // transformer.HEAD_WIDTH, transformer.HEAD_WIDTH

    def of(part: str, scale: np.ndarray | float = 1) -> list[np.ndarray]:
        return [weights[f"{part}.weight"] * scale, weights[f"{part}.bias"] * scale]

    def norm(part: str, x: KerasTensor) -> KerasTensor:
        return _apply(layers.LayerNormalization(epsilon=transformer.NORM_EPSILON), of(part), x)

    kernels, biases = (np.split(each, 3, axis=-1) for each in of("attn.qkv"))
    of_attention = []
    for kernel, bias in zip(kernels, biases, strict=True):
        of_attention += [kernel.reshape(width, *by_head), bias.reshape(by_head)]
    kernel, bias = of("attn.proj", weights["ls1.gamma"])
    of_attention += [kernel.reshape(*by_head, width), bias]

    normal = norm("norm1", x)
    x = x + _apply(layers.MultiHeadAttention(*by_head), of_attention, normal, normal)
    hidden = _apply(layers.Dense(4 * width, "gelu"), of("mlp.fc1"), norm("norm2", x))
    return x + _apply(layers.Dense(width), of("mlp.fc2", weights["ls2.gamma"]), hidden)


@_call.register
def _summary(layer: transformer.Summary, tokens: KerasTensor) -> KerasTensor:
    class_token = layers.Flatten()(layers.Cropping1D((0, tokens.shape[1] - 1))(tokens))
    if layer.class_token_only:
        return class_token
    patches = layers.Cropping1D((transformer.Tokens.FIRST_PATCH, 0))(tokens)
    return layers.Concatenate()([class_token, layers.GlobalAveragePooling1D()(patches)])


@_call.register
def _standardize(layer: kernel_head.Standardize, embedding: KerasTensor) -> KerasTensor:
    mean, deviation = layer.get_weights()
    standard = layers.Rescaling((1 / deviation).tolist(), (-mean / deviation).tolist())(embedding)
    return layers.UnitNormalization(name=layer.name)(standard)


@_call.register
def _products(layer: kernel_head.Products, features: KerasTensor) -> KerasTensor:
    onto_basis = layers.Dense(kernel_head.DIRECTIONS, use_bias=False, trainable=False)
    along = _apply(onto_basis, layer.get_weights(), features)
    first, second = np.triu_indices(kernel_head.DIRECTIONS)
    products = ops.take(along, first, axis=1) * ops.take(along, second, axis=1)
    return layers.Concatenate()([features, products])


def _apply(layer: keras.Layer, weights: list[np.ndarray], *inputs: KerasTensor) -> KerasTensor:
    outputs = layer(*inputs)
    layer.set_weights(weights)
    return outputs
