"""Turns labelled images into decoded, split tf.Examples."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("ExampleGen", {"examples": "Examples"})
