"""Publishes a blessed model where TensorFlow Serving finds it."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Pusher", {"pushed_model": "PushedModel"})
