import numpy as np
import pytest

from pixelgate.components.artifacts.preprocessing import Preprocessing
from pixelgate.components.artifacts.split_images import Images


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
