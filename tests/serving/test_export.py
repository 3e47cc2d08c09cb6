"""What the exported graph holds, and what it refuses."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import kernels

import pixelgate
from pixelgate.components.images.formats import UnreadableImageError
from pixelgate.components.model.signatures import exported_weights
from tests.support import digits, encode, quick_config


@pytest.fixture(scope="module")
def graph(published):
    content = (published.result.model_dir / "saved_model.pb").read_bytes()
    [meta_graph] = SavedModel.FromString(content).meta_graphs
    return meta_graph.graph_def


def blank(mode, size, image_format, **options):
    file = io.BytesIO()
    Image.new(mode, size).save(file, image_format, **options)
    return file.getvalue()


def test_every_op_has_a_core_kernel_and_none_needs_python_or_xla(graph):
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    ops = {node.op for node in nodes}
    assert {"DecodeJpeg", "Conv2D"} <= ops
    assert [op for op in ops if not kernels.get_registered_kernels_for_op(op).kernel] == []
    assert [op for op in ops if "PyFunc" in op or "Xla" in op or op.startswith("_")] == []
    assert not any(holder.attr["_XlaMustCompile"].b for holder in [*nodes, *functions])


def test_the_variables_are_the_network_once_and_no_optimizer(published):
    model_dir = published.result.model_dir
    stored = tf.train.list_variables(str(model_dir / "variables/variables"))
    needed = sum(weight.size for weight in exported_weights(model_dir))
    # Besides the weights: the checkpoint's own index, and dropout's seed.
    assert needed <= sum(np.prod(shape) for _, shape in stored) <= needed + 10


def test_a_batch_of_several_slices_keeps_its_order(model):
    images = digits()[0][..., None]
    one_slice = model.run("pixels", {"pixels": images})["probabilities"]
    files = [encode(image[..., 0]) for image in images] * 3
    for answers in model.predict(files), model.run("pixels", {"pixels": np.vstack([images] * 3)}):
        np.testing.assert_allclose(answers["probabilities"], np.vstack([one_slice] * 3), atol=1e-5)


def test_the_largest_jpeg_of_a_phone_passes(model):
    assert len(model.answer([blank("L", (16320, 12240), "JPEG")])) == 1


@pytest.mark.parametrize(
    ("arguments", "options", "reason"),
    [
        (("1", (15800, 15800), "PNG"), {}, "larger than 64 megapixels"),
        (("L", (8200, 8000), "JPEG"), {"progressive": True}, "larger than 64 megapixels"),
        (("1", (70_000, 1), "PNG"), {}, "wider than 65,535 pixels"),
    ],
)
def test_a_small_file_that_would_take_much_memory_is_refused(model, arguments, options, reason):
    with pytest.raises(UnreadableImageError, match=reason):
        model.predict([blank(*arguments, **options)])


@pytest.mark.slow
def test_the_limit_is_settable_and_a_test_image_past_it_is_named(published, tmp_path):
    config = quick_config(published.data, tmp_path, "images.size=4", "export.max_megapixels=5e-5")
    with pytest.raises(pixelgate.InputError, match=r"\d+\.png: .*larger .*export\.max_megapixels"):
        pixelgate.run(config)


def test_transparency_is_merged_across_strips(model):
    image = np.kron(digits()[0][0], np.ones((300, 200), np.uint8))
    drawing = encode(np.dstack([np.zeros_like(image), 255 - image]), compress_level=1)
    merged, plain = model.predict([drawing, encode(image, compress_level=1)])["probabilities"]
    np.testing.assert_allclose(merged, plain, atol=1e-5)


def test_the_graph_itself_refuses_an_empty_batch(model):
    with pytest.raises(tf.errors.InvalidArgumentError, match="the batch is empty"):
        model.run("serving_default", {"image_bytes": np.array([], object)})
