"""The layers of a vision transformer, in ops that Serving, ONNX and LiteRT all have."""

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from pixelgate.components.networks.weights import Tensors

NORM_EPSILON = 1e-6
HEAD_WIDTH = 64

_REGISTERS = 4


def resampling(before: int, after: int) -> np.ndarray:
    """The [before, after] matrix that resizes a row of values: bicubic, with antialiasing."""
    identity = Image.fromarray(np.eye(before, dtype="f4"))
    return np.array(identity.resize((after, before), Image.Resampling.BICUBIC))


@keras.saving.register_keras_serializable("pixelgate")
class Resample(keras.Layer):
    """Resizes images by two matrix products. TensorFlow's own antialiased op does not convert."""

    def __init__(self, height: int, width: int, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.height, self.width = height, width

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"height": self.height, "width": self.width}

    def call(self, images: tf.Tensor) -> tf.Tensor:
        _, height, width, channels = images.shape
        down = tf.constant(resampling(height, self.height), images.dtype)
        across = tf.constant(resampling(width, self.width), images.dtype)
        rows = tf.reshape(tf.transpose(images, [0, 3, 1, 2]), [-1, width]) @ across
        rows = tf.reshape(rows, [-1, height, self.width])
        columns = tf.reshape(tf.transpose(rows, [0, 2, 1]), [-1, height]) @ down
        columns = tf.reshape(columns, [-1, channels, self.width, self.height])
        return tf.transpose(columns, [0, 3, 2, 1])


@keras.saving.register_keras_serializable("pixelgate")
class Tokens(keras.Layer):
    """From a grid of patches to a row: the class token, the registers, then the patches."""

    FIRST_PATCH = 1 + _REGISTERS

    def build(self, shape: tuple[int, ...]) -> None:
        self.positions = self.add_weight(shape[1:], "zeros", name="positions")
        self.prefix = self.add_weight((1, self.FIRST_PATCH, shape[-1]), "zeros", name="prefix")

    def call(self, patches: tf.Tensor) -> tf.Tensor:
        _, rows, columns, width = patches.shape
        placed = tf.reshape(patches + self.positions, [-1, rows * columns, width])
        prefix = tf.zeros_like(placed[:, :1]) + self.prefix
        return tf.concat([prefix, placed], axis=1)

    def load(self, tensors: Tensors) -> None:
        rows, columns, width = self.positions.shape
        side = round(tensors["pos_embed"].shape[1] ** 0.5)
        grid = tensors["pos_embed"].reshape(side, side, width)
        down, across = resampling(side, rows), resampling(side, columns)
        positions = np.einsum("yxw,yr,xc->rcw", grid, down, across, optimize=True)
        prefix = np.concatenate([tensors["cls_token"], tensors["reg_token"]], axis=1)
        self.set_weights([positions, prefix])


@keras.saving.register_keras_serializable("pixelgate")
class Block(keras.Layer):
    """Attention, then a perceptron, each added to the tokens. It is named as in timm.

    Only the two branches use `arithmetic`. Tokens in bfloat16 would lose a third of what tells
    one image from another. It has no layers inside, which take long to build, trace and save.
    """

    def __init__(self, arithmetic: str = "float32", **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.arithmetic = arithmetic

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"arithmetic": self.arithmetic}

    def build(self, shape: tuple[int, ...]) -> None:
        width = shape[-1]
        shapes: dict[str, tuple[int, ...]] = {"ls1.gamma": (width,), "ls2.gamma": (width,)}
        for part, weight_shape in {
            "norm1": (width,),
            "attn.qkv": (width, 3 * width),
            "attn.proj": (width, width),
            "norm2": (width,),
            "mlp.fc1": (width, 4 * width),
            "mlp.fc2": (4 * width, width),
        }.items():
            shapes |= {f"{part}.weight": weight_shape, f"{part}.bias": weight_shape[-1:]}
        for name, weight_shape in shapes.items():
            self.add_weight(weight_shape, "zeros", name=name)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        weights = {weight.name: tf.convert_to_tensor(weight.value) for weight in self.weights}
        return _block(tokens, weights, self.arithmetic)

    def load(self, tensors: Tensors) -> None:
        self.set_weights([tensors[f"{self.name}.{weight.name}"].T for weight in self.weights])


@keras.saving.register_keras_serializable("pixelgate")
class Summary(keras.Layer):
    """The class token, and then the mean of the patches unless `class_token_only`."""

    def __init__(self, class_token_only: bool, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.class_token_only = class_token_only

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"class_token_only": self.class_token_only}

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        if self.class_token_only:
            return tokens[:, 0]
        return tf.concat([tokens[:, 0], tf.reduce_mean(tokens[:, Tokens.FIRST_PATCH :], 1)], 1)


@tf.function(autograph=False)  # So that it is traced and stored once, for all blocks.
def _block(tokens: tf.Tensor, weights: dict[str, tf.Tensor], arithmetic: str) -> tf.Tensor:
    def norm(x: tf.Tensor, part: str) -> tf.Tensor:
        mean, variance = tf.nn.moments(x, [1], keepdims=True)
        scale, offset = weights[f"{part}.weight"], weights[f"{part}.bias"]
        normal = tf.nn.batch_normalization(x, mean, variance, offset, scale, NORM_EPSILON)
        return tf.cast(normal, arithmetic)

    def dense(x: tf.Tensor, part: str) -> tf.Tensor:
        product = tf.matmul(x, tf.cast(weights[f"{part}.weight"], x.dtype))
        return tf.nn.bias_add(product, tf.cast(weights[f"{part}.bias"], x.dtype))

    _, length, width = tokens.shape
    # As one matrix, TensorFlow fuses each product with its bias and activation.
    x = tf.reshape(tokens, [-1, width])
    attended = dense(_attend(dense(norm(x, "norm1"), "attn.qkv"), length), "attn.proj")
    x += tf.cast(attended, x.dtype) * weights["ls1.gamma"]
    perceived = dense(_gelu(dense(norm(x, "norm2"), "mlp.fc1")), "mlp.fc2")
    x += tf.cast(perceived, x.dtype) * weights["ls2.gamma"]
    return tf.reshape(x, [-1, length, width])


def _attend(qkv: tf.Tensor, length: int) -> tf.Tensor:
    width = qkv.shape[-1] // 3
    by_head = tf.reshape(qkv, [-1, length, 3 * width // HEAD_WIDTH, HEAD_WIDTH])
    queries, keys, values = tf.split(tf.transpose(by_head, [0, 2, 1, 3]), 3, axis=1)
    attention = tf.nn.softmax(tf.matmul(queries, keys, transpose_b=True) * HEAD_WIDTH**-0.5)
    return tf.reshape(tf.transpose(attention @ values, [0, 2, 1, 3]), [-1, width])


def _gelu(x: tf.Tensor) -> tf.Tensor:
    # Newer TensorFlows write theirs with Erfc, which ONNX lacks.
    return 0.5 * x * (1 + tf.math.erf(x * 0.5**0.5))
