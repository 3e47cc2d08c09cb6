"""What the Trainer needs to know about a network."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import keras
import tensorflow as tf

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.errors import InputError
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.options import ModelOptions, Scaling
from pixelgate.components.networks.quick_layers import Dropout

Preprocess = Callable[[tf.Tensor], tf.Tensor]


@dataclass(frozen=True)
class Network:
    name: str
    build: Callable[[ImageShape, int, ModelOptions], keras.Model]
    """Makes a model from scaled pixels to one logit for each class. Its last weights are the
    head's."""
    scaling: Scaling
    defaults: Defaults = field(default_factory=Defaults)
    prepare: Callable[[keras.Model, Images, Preprocess, ModelOptions], None] | None = None
    """Sets the initial weights that depend on the training images, or come from elsewhere."""
    reads: tuple[str, ...] = ("dropout",)
    """The keys under `model` that shape it, of those that only some networks have."""
    automatic: Callable[[ImageShape], dict[str, Any]] = lambda _: {}
    """The values of those keys, where they are unset."""

    def filled(self, options: ModelOptions, shape: ImageShape) -> ModelOptions:
        given = options.model_dump(exclude_none=True)
        return options.model_copy(update=self.automatic(shape) | given)

    def create(self, shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
        try:
            return self.build(shape, classes, self.filled(options, shape))
        except ValueError as error:
            raise InputError(
                f"{self.name} cannot take {shape} images; try a larger images.size. {error}"
            ) from None


def leaves(layer: keras.Layer) -> list[keras.Layer]:
    """The layers, with those of any model inside in its place."""
    if not isinstance(layer, keras.Model):
        return [layer]
    return [leaf for inner in layer.layers for leaf in leaves(inner)]


def dropout(rate: float, options: ModelOptions) -> keras.Layer:
    return Dropout(rate if options.dropout is None else options.dropout)


def scaled(channels: int, options: ModelOptions) -> int:
    """`channels` times `model.width`, as a multiple of 8 that is at most a tenth too small."""
    wanted = channels * options.width
    rounded = max(8, int(wanted + 4) // 8 * 8)
    return rounded + 8 if rounded < 0.9 * wanted else rounded
