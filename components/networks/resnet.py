"""ResNet-18 and ResNet-50 (He et al., 2016), with the stride on the 3x3 convolution."""

from collections.abc import Iterator, Sequence
from functools import partial

from keras import KerasTensor, layers

from pixelgate.components.networks.pretrained import pretrained_network


def backbone(x: KerasTensor, repeats: Sequence[int], bottleneck: bool) -> Iterator[KerasTensor]:
    x = layers.ReLU()(_convolve(x, "conv1", "bn1", 64, kernel=7, stride=2))
    x = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
    yield x
    for stage, blocks in enumerate(repeats):
        for index in range(blocks):
            stride = 2 if stage > 0 and index == 0 else 1
            x = _block(x, f"layer{stage + 1}.{index}", 64 * 2**stage, stride, bottleneck)
        yield x


def _block(x: KerasTensor, name: str, width: int, stride: int, bottleneck: bool) -> KerasTensor:
    # Channels, kernel, stride.
    convolutions = [(width, 3, stride), (width, 3, 1)]
    if bottleneck:
        convolutions = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
    y = x
    for number, convolution in enumerate(convolutions, 1):
        if number > 1:
            y = layers.ReLU()(y)
        y = _convolve(y, f"{name}.conv{number}", f"{name}.bn{number}", *convolution)
    if stride > 1 or x.shape[-1] != y.shape[-1]:
        x = _convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", y.shape[-1], 1, stride)
    return layers.ReLU()(layers.Add()([x, y]))


def _convolve(
    x: KerasTensor, name: str, norm_name: str, channels: int, kernel: int, stride: int
) -> KerasTensor:
    padding = "same"
    if stride > 1 and kernel > 1:  # PyTorch pads both sides alike; "same" would not.
        x, padding = layers.ZeroPadding2D(kernel // 2)(x), "valid"
    x = layers.Conv2D(channels, kernel, stride, padding, use_bias=False, name=name)(x)
    return layers.BatchNormalization(epsilon=1e-5, name=norm_name)(x)


RESNET_18 = pretrained_network(
    "resnet18",
    partial(backbone, repeats=(2, 2, 2, 2), bottleneck=False),
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
)
RESNET_50 = pretrained_network(
    "resnet50",
    partial(backbone, repeats=(3, 4, 6, 3), bottleneck=True),
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
)
