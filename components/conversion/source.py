"""The SavedModel that is being converted, and the classifier inside it as one flat graph."""

from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf

from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.session import SessionModel
from pixelgate.components.registry.ledger import Ledger


class Source:
    """`ledger` is the one that this model was accepted with."""

    def __init__(self, model_dir: Path, ledger: Ledger | None = None) -> None:
        self.model_dir, self.ledger = model_dir, ledger
        self.model = SessionModel.working(model_dir)
        self.info = ModelInfo.read(model_dir)
        self.pixels_spec = tf.TensorSpec([None, *self.info.shape], tf.uint8, "pixels")

    def probabilities(self, pixels: np.ndarray) -> np.ndarray:
        return self.model.run("pixels", {"pixels": pixels})["probabilities"]

    @cached_property
    def frozen(self) -> tf.types.experimental.ConcreteFunction:
        """From uint8 `pixels` to a list of one tensor, the probabilities.

        The signatures do not convert: they decode, resize and loop over slices. This is what they
        call, so what is converted is what is served, whatever code built the network.
        """
        # It is private, so a TensorFlow that moves it must break only conversion, not the Pusher.
        from tensorflow.python.framework import convert_to_constants

        session, score = self.model.session, self.model.score
        graph = tf.compat.v1.graph_util.convert_variables_to_constants(
            session, session.graph.as_graph_def(), [score.name]
        )

        @tf.function(input_signature=[self.pixels_spec], autograph=False)
        def classify(pixels: tf.Tensor) -> list[tf.Tensor]:
            inputs, outputs = {score.inputs[0].name: pixels}, [score.outputs[0].name]
            return tf.import_graph_def(graph, inputs, outputs, name="")

        # With no variable left, this only inlines the calls and drops the other outputs.
        function = classify.get_concrete_function()
        return convert_to_constants.convert_variables_to_constants_v2(function)

    def close(self) -> None:
        self.model.close()
