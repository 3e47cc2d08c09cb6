"""EfficientNetV2-B0 (Tan and Le, 2021)."""

from collections.abc import Iterator

from keras import KerasTensor, layers

from pixelgate.components.networks.pretrained import pretrained_network

# Expansion, channels, repeats, stride.
_FUSED_STAGES = [(4, 32, 2, 2), (4, 48, 2, 2)]
_DEPTHWISE_STAGES = [(4, 96, 3, 2), (6, 112, 5, 1), (6, 192, 8, 2)]


def backbone(x: KerasTensor) -> Iterator[KerasTensor]:
    x = _convolve(x, "conv_stem", "bn1", 32, kernel=3, stride=2)
    x = _convolve(x, "blocks.0.0.conv", "blocks.0.0.bn1", 16, kernel=3)
    stages = enumerate(_FUSED_STAGES + _DEPTHWISE_STAGES, 1)
    for stage, (expansion, channels, repeats, stride) in stages:
        yield x
        block = _fused_block if stage <= len(_FUSED_STAGES) else _depthwise_block
        for index in range(repeats):
            name = f"blocks.{stage}.{index}"
            if index == 0:
                x = block(x, name, expansion, channels, stride)
            else:
                x = layers.Add()([x, block(x, name, expansion, channels, stride=1)])
    yield _convolve(x, "conv_head", "bn2", 1280)


def _fused_block(
    x: KerasTensor, name: str, expansion: int, channels: int, stride: int
) -> KerasTensor:
    x = _convolve(x, f"{name}.conv_exp", f"{name}.bn1", x.shape[-1] * expansion, 3, stride)
    return _convolve(x, f"{name}.conv_pwl", f"{name}.bn2", channels, activate=False)


def _depthwise_block(
    x: KerasTensor, name: str, expansion: int, channels: int, stride: int
) -> KerasTensor:
    squeezed, expanded = x.shape[-1] // 4, x.shape[-1] * expansion
    x = _convolve(x, f"{name}.conv_pw", f"{name}.bn1", expanded)
    x = layers.DepthwiseConv2D(3, stride, "same", use_bias=False, name=f"{name}.conv_dw")(x)
    x = _normalize(x, f"{name}.bn2", activate=True)
    gate = layers.GlobalAveragePooling2D(keepdims=True)(x)
    gate = layers.Conv2D(squeezed, 1, activation="silu", name=f"{name}.se.conv_reduce")(gate)
    gate = layers.Conv2D(expanded, 1, activation="sigmoid", name=f"{name}.se.conv_expand")(gate)
    x = layers.Multiply()([x, gate])
    return _convolve(x, f"{name}.conv_pwl", f"{name}.bn3", channels, activate=False)


def _convolve(
    x: KerasTensor,
    name: str,
    norm_name: str,
    channels: int,
    kernel: int = 1,
    stride: int = 1,
    activate: bool = True,
) -> KerasTensor:
    x = layers.Conv2D(channels, kernel, stride, "same", use_bias=False, name=name)(x)
    return _normalize(x, norm_name, activate)


def _normalize(x: KerasTensor, name: str, activate: bool) -> KerasTensor:
    x = layers.BatchNormalization(epsilon=1e-3, name=name)(x)
    return layers.Activation("silu")(x) if activate else x


NETWORK = pretrained_network(
    "efficientnetv2-b0",
    backbone,
    "timm/tf_efficientnetv2_b0.in1k",
    "30b1df5883752d711e047538d9b01db797782818",
)
