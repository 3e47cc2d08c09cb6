"""Learns channel statistics and the label vocabulary with tf.Transform."""

from pixelgate.components.artifacts.declaration import Step

STEP = Step("Transform", {"transform_graph": "TransformGraph"})
