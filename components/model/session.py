"""Loads a SavedModel the way TensorFlow Serving does: into a graph-mode session."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.wildcards import without_wildcards
from pixelgate.components.images.bad_images import unreadable
from pixelgate.components.images.blank import blank_png
from pixelgate.components.model.answers import Answer, read_answers
from pixelgate.components.model.info import ModelInfo

_SCORE = re.compile(r"__inference_score_\d+")


def _session_config(fully_optimized: bool) -> tf.compat.v1.ConfigProto:
    config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
    config.gpu_options.allow_growth = True
    if not tf.config.get_visible_devices("GPU"):  # A session would take those turned off too.
        config.device_count["GPU"] = 0
    if not fully_optimized:
        # The passes that are left still fuse ops, which is most of what optimizing gains.
        passes = config.graph_options.rewrite_options
        passes.meta_optimizer_iterations = passes.ONE
        passes.memory_optimization = passes.NO_MEM_OPT
        passes.constant_folding = passes.arithmetic_optimization = passes.OFF
        passes.layout_optimizer = passes.shape_optimization = passes.loop_optimization = passes.OFF
        passes.disable_tfg_optimizer = True
    return config


class SessionModel:
    """A Keras 3 model can load in Python and yet have no variables in Serving; here it cannot.

    Serving's graphs are `fully_optimized`, which takes seconds for each signature.
    """

    def __init__(self, model_dir: Path, fully_optimized: bool = False) -> None:
        self._model_dir = model_dir
        config = _session_config(fully_optimized)
        self.session = tf.compat.v1.Session(graph=tf.Graph(), config=config)
        try:
            with self.session.graph.as_default():
                path = without_wildcards(model_dir)
                loaded = tf.compat.v1.saved_model.load(self.session, ["serve"], path)
        except (OSError, RuntimeError, ValueError, tf.errors.OpError) as error:
            cause = str(error).strip().splitlines()[0]
            raise PixelgateError(f"The model in {model_dir} does not load: {cause}") from error
        self.signatures = loaded.signature_def

    @classmethod
    def working(cls, model_dir: Path, fully_optimized: bool = False) -> "SessionModel":
        """Also sees it answer an image, which spares the first request the graph's optimizing."""
        try:
            model = cls(model_dir, fully_optimized)
            model.answer([blank_png()])
        except PixelgateError:
            raise
        except Exception as error:  # The folder may hold anything.
            raise PixelgateError(f"The model in {model_dir} does not classify images.") from error
        return model

    def run(
        self, signature: str, inputs: Mapping[str, Any], timeout: float | None = None
    ) -> dict[str, np.ndarray]:
        """Raises DeadlineExceededError after `timeout` seconds."""
        options = None
        if timeout is not None:  # To TensorFlow, 0 is no limit.
            options = tf.compat.v1.RunOptions(timeout_in_ms=max(1, round(timeout * 1000)))
        definition = self.signatures[signature]
        fetches = {key: tensor.name for key, tensor in definition.outputs.items()}
        feeds = {definition.inputs[key].name: value for key, value in inputs.items()}
        try:
            return self.session.run(fetches, feeds, options)
        except UnicodeDecodeError as error:  # An op's complaint quoted the input's bytes.
            complaint = error.object[: error.start].decode()
            raise tf.errors.InvalidArgumentError(None, None, complaint) from None

    def predict(self, files: Sequence[bytes]) -> dict[str, np.ndarray]:
        """The outputs of `serving_default`. Raises UnreadableImageError if any file is bad."""
        try:
            return self.run("serving_default", {"image_bytes": np.array(files, dtype=object)})
        except tf.errors.InvalidArgumentError as error:
            raise unreadable(error.message) from None

    def answer(self, files: Sequence[bytes]) -> list[Answer]:
        outputs = {key: values.tolist() for key, values in self.predict(files).items()}
        outputs["label"] = [label.decode() for label in outputs["label"]]
        return read_answers(outputs, self.classes)

    @cached_property
    def classes(self) -> list[str]:
        """Asking the graph takes seconds, but a SavedModel may be copied without its extras."""
        with suppress(OSError, ValueError, PixelgateError):
            return ModelInfo.read(self._model_dir).classes
        example = tf.train.Example()
        example.features.feature["image/encoded"].bytes_list.value.append(blank_png())
        [names] = self.run("classify", {"inputs": [example.SerializeToString()]})["classes"]
        return [name.decode() for name in names]

    @cached_property
    def score(self) -> tf.Operation:
        """A call of the function inside all signatures, for what none of them gives.

        Its first input is a placeholder for pixels at the model's size. Its outputs are those of
        a `Classifier`; a version without a baseline has only the first.
        """
        graph = self.session.graph
        [function] = [
            each.signature
            for each in graph.as_graph_def().library.function
            if _SCORE.fullmatch(each.signature.name)
        ]
        # After its own input, a signature is given just the weights that it hands to `score`.
        signature = graph.get_tensor_by_name(self.signatures["pixels"].outputs["label"].name).op
        with graph.as_default():
            outputs = tf.raw_ops.StatefulPartitionedCall(
                args=[tf.compat.v1.placeholder(tf.uint8), *signature.inputs[1:]],
                Tout=[output.type for output in function.output_arg],
                f=tf.compat.v1.NameAttrList(name=function.name),
                name="score",
            )
        return outputs[0].op

    def close(self) -> None:
        self.session.close()
