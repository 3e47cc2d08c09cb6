"""A frozen model's answers, from its head and the embeddings that the run needs anyway.

That spares loading its SavedModel, which takes seconds, to put a few images through it twice.
"""

from pathlib import Path

import keras
import numpy as np
from scipy.special import softmax

from pixelgate.components.artifacts.examples import DataSummary
from pixelgate.components.learning.embeddings import Embedder, Pixels
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.model.signatures import last_exported_weights
from pixelgate.components.networks import dinov2
from pixelgate.components.networks.kernel_head import kernel_head


def head_probabilities(
    model_dir: Path, examples_dir: Path, store_dir: Path, rows: np.ndarray
) -> np.ndarray | None:
    """For these rows of the ImageTable. None unless the model reads today's kind of embedding."""
    info, data = ModelInfo.read(model_dir), DataSummary.read(examples_dir)
    if not (info.embeddings and info.pixel_range == data.pixel_range and dinov2.has_weights()):
        return None
    options = info.settings["model"]
    embedder = Embedder(data.shape, store_dir, options["resolution"])
    if embedder.kind != info.embeddings:
        return None

    width = dinov2.READOUT_WIDTHS[options["readout"]]
    inputs = keras.Input((width,))
    head = keras.Model(inputs, kernel_head(inputs, len(info.classes)))
    head.set_weights(last_exported_weights(model_dir, len(head.weights)))
    ascending, order = np.unique(rows, return_inverse=True)
    embeddings = embedder.embed(Pixels.of_rows(examples_dir, ascending))[order, :width]
    logits = head.predict(embeddings.astype(np.float32), batch_size=256, verbose=0)
    return softmax(logits / info.temperature, axis=1)
