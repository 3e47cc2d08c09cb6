"""A network that the user brings: a Keras file, or a function that builds one."""

import importlib
import re
import runpy
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from keras import layers

from pixelgate.components.common.errors import InputError
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.network import Network, leaves
from pixelgate.components.networks.options import ModelOptions, Scaling

_SMALLEST_PROBABILITY = 1e-30
_PROBES = 8


def own_network(options: ModelOptions, shape: ImageShape, classes: int) -> Network:
    model = _load(shape, classes, options)
    rescales = any(isinstance(layer, layers.Rescaling) for layer in leaves(model)[:4])
    scaling: Scaling = "raw" if rescales else "unit"
    if options.file:  # It has been trained already, so it is only tuned.
        tuning = Defaults(images_seen=50_000, epochs=(1, 10), batch_size=32, learning_rate=3e-4)
        name = re.sub(r"[^\w .=+-]", "_", options.file.stem)  # It goes into MLflow's queries.
        return Network(name, _build, scaling, tuning, reads=())
    return Network(str(options.function).rpartition(":")[2], _build, scaling, reads=())


def _build(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    model = _load(shape, classes, options)
    last = leaves(model)[-1]
    if getattr(last, "activation", None) in (keras.activations.softmax, keras.activations.sigmoid):
        last.activation = keras.activations.linear
    noise = np.random.default_rng(0).random((_PROBES, *shape), np.float32)
    try:
        if len(model.output_shape) == 2 and model.output_shape[-1] != classes:
            model = _with_new_head(model, classes)
        model = _with_input(model, shape)
        probe = np.asarray(model(noise, training=False)).astype(float)
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{_key(options)} cannot take {shape} images: {error}") from None
    if probe.shape != (_PROBES, classes):
        raise InputError(f"{_key(options)} gives {probe.shape[1:]}, not a score for each class.")
    # Only its answers can show a softmax that the user's own code applies.
    if (probe >= 0).all() and np.allclose(probe.sum(axis=1), 1, atol=0.02):
        probabilities = keras.ops.cast(model.outputs[0], "float32")
        logits = keras.ops.log(keras.ops.maximum(probabilities, _SMALLEST_PROBABILITY))
        return keras.Model(model.inputs[0], logits)
    return model


def _load(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    try:
        if options.file:
            model = keras.saving.load_model(options.file, compile=False)
        else:
            model = _function(str(options.function))(tuple(shape), classes)
    except Exception as error:  # The user's code may raise anything.
        raise InputError(f"{_key(options)} failed: {type(error).__name__}: {error}") from error
    if not isinstance(model, keras.Model):
        raise InputError(f"{_key(options)} gave {type(model).__name__}, not a keras.Model.")
    if not getattr(model, "_functional", isinstance(model, keras.Function)):
        # A subclassed model, or a Sequential without an Input, does not know its shapes yet.
        inputs = keras.Input(shape)
        model = keras.Model(inputs, model(inputs))
    return model


def _function(path: str) -> Callable[[tuple[int, ...], int], keras.Model]:
    module, _, name = path.rpartition(":")
    if module.endswith(".py"):
        names = runpy.run_path(module, run_name=Path(module).stem)
    else:
        names = vars(importlib.import_module(module))
    if name not in names:
        raise NameError(f"{module} does not define {name}")
    return names[name]


def _with_new_head(model: keras.Model, classes: int) -> keras.Model:
    heads = [layer for layer in model.layers if isinstance(layer, layers.Dense)]
    features = heads[-1].input if heads else model.outputs[0]
    return keras.Model(model.inputs[0], layers.Dense(classes, name="new_head")(features))


def _with_input(model: keras.Model, shape: ImageShape) -> keras.Model:
    """Puts in front of the model whatever brings our images to the shape that it expects."""
    expected = tuple(model.input_shape[1:])
    if expected == shape:
        return model
    x = inputs = keras.Input(shape)
    if len(expected) < 3:  # Flat, or without an axis for channels.
        x = layers.Reshape(expected)(x)
    elif None not in expected[:2] and expected[:2] != shape[:2]:
        x = layers.Resizing(*expected[:2])(x)
    if expected[2:] == (3,) and shape.channels == 1:
        x = layers.Concatenate()([x, x, x])
    return keras.Model(inputs, model(x))


def _key(options: ModelOptions) -> str:
    return f"model.file {options.file}" if options.file else f"model.function {options.function}"
