import numpy as np
import pytest

from pixelgate.components.artifacts.preprocessing import Preprocessing
from pixelgate.components.artifacts.split_images import Images
from tests.support import quick_config
from tests.trainer.jobs import launch_until


@pytest.mark.parametrize("scaling", ["standard", "unit", "symmetric", "raw"])
def test_the_graph_scales_by_the_statistics_of_the_training_split(published, scaling):
    artifacts = published.workdir / "pipelines/classifier/artifacts"
    preprocess = Preprocessing(next(artifacts.glob("Transform/transform_graph/*")), scaling)
    images = Images(next(artifacts.glob("ExampleGen/examples/*")), "train", preprocess.classes)
    pixels = images.take(np.arange(len(images)))
    expected = {
        "standard": (pixels - pixels.mean()) / pixels.std(),
        "unit": pixels / 255,
        "symmetric": pixels / 127.5 - 1,
        "raw": pixels,
    }
    np.testing.assert_allclose(preprocess(pixels), expected[scaling], atol=1e-5)


def test_each_colour_is_standardised_by_its_own_statistics(tmp_path):
    # Blue is the same everywhere, which must not divide by zero.
    images = np.random.default_rng(0).integers([0, 100, 7], [50, 256, 8], (40, 4, 6, 3), np.uint8)
    np.savez(tmp_path / "colours.npz", x=images, y=np.arange(40) % 2)
    outputs = launch_until("Transform", quick_config(tmp_path / "colours.npz", tmp_path / "work"))
    preprocess = Preprocessing(outputs["transform_graph"], "standard")
    training = Images(outputs["examples"], "train", preprocess.classes)
    scaled = preprocess(training.take(np.arange(len(training)))).numpy()
    np.testing.assert_allclose(scaled.mean(axis=(0, 1, 2)), 0, atol=1e-4)
    np.testing.assert_allclose(scaled.std(axis=(0, 1, 2)), [1, 1, 0], atol=1e-4)
