"""Loads a SavedModel the way TensorFlow Serving does: into a graph-mode session."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.serving.isolate import unreadable


class SessionModel:
    """A Keras 3 model can load in Python and yet have no variables in Serving; here it cannot."""

    def __init__(self, model_dir: Path) -> None:
        config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
        config.gpu_options.allow_growth = True
        self._session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            with self._session.graph.as_default():
                loaded = tf.compat.v1.saved_model.load(self._session, ["serve"], str(model_dir))
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            cause = str(error).strip().splitlines()[0]
            raise PixelgateError(f"The model in {model_dir} does not load: {cause}") from error
        self.signatures = loaded.signature_def

    def run(self, signature: str, inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
        definition = self.signatures[signature]
        return self._session.run(
            {key: tensor.name for key, tensor in definition.outputs.items()},
            {definition.inputs[key].name: value for key, value in inputs.items()},
        )

    def predict(self, files: Sequence[bytes]) -> dict[str, np.ndarray]:
        """The outputs of `serving_default`. Raises UnreadableImageError if any file is bad."""
        try:
            return self.run("serving_default", {"image_bytes": np.array(files, dtype=object)})
        except tf.errors.InvalidArgumentError as error:
            raise unreadable(error.message) from None

    def close(self) -> None:
        self._session.close()
