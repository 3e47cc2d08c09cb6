"""The built-in networks, and which of them suits the images."""

from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks import (
    activations,
    cnn,
    dinov2,
    efficientnet,
    fast_resnet,
    lenet,
    mlp,
    mnasnet,
    resnet,
    small_cnn,
)
from pixelgate.components.networks.network import Network
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.networks.own import own_network

NETWORKS = {
    network.name: network
    for network in (
        small_cnn.NETWORK,
        fast_resnet.SMALL,
        fast_resnet.LARGE,
        dinov2.TUNED,
        efficientnet.NETWORK,
        resnet.RESNET_18,
        resnet.RESNET_50,
        cnn.NETWORK,
        lenet.NETWORK,
        activations.NETWORK,
        mlp.NETWORK,
        mnasnet.NETWORK,
    )
}

SMALLEST_RESNET_SIDE = 16


def choose_network(options: ModelOptions, shape: ImageShape, classes: int) -> Network:
    if options.file or options.function:
        return own_network(options, shape, classes)
    if options.is_frozen:
        return dinov2.FROZEN
    if options.asks_for_dinov2:
        return dinov2.TUNED
    return NETWORKS[options.name] if options.name else usual_network(shape)


def usual_network(shape: ImageShape) -> Network:
    """For the training loop, where neither the user nor the Tuner has named one."""
    if not shape.is_small:
        return efficientnet.NETWORK
    if shape.channels == 1 or min(shape[:2]) < SMALLEST_RESNET_SIDE:
        return small_cnn.NETWORK
    return fast_resnet.LARGE
