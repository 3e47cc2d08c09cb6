import keras
import numpy as np
import pytest

from pixelgate import InputError
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.learning.embeddings import Embedder, Pixels
from pixelgate.components.networks import dinov2

# Every 192nd value of what timm 1.1.0 gives for the pattern below: the class token and the mean
# patch of `forward_intermediates(indices=[5, 8, 11], norm=True)`, the last block first.
TIMM = [
    [-1.8279, 1.0729, -0.8059, 0.0607],
    [-3.5857, -0.5733, -0.7768, 0.1387],
    [-1.4502, -0.0794, -2.2285, 0.1882],
]
SHAPE = ImageShape(20, 30, 1)


def pixels(images):
    return Pixels(SHAPE, Looks.of(images).pixel_hashes, lambda positions: [images[positions]])


@pytest.mark.slow
def test_the_network_gives_what_timm_gives():
    y, x, channel = np.indices((56, 84, 3))
    pattern = (3 * y + x * (channel + 1)) % 256 / 255
    inputs = keras.Input(pattern.shape)
    model = keras.Model(inputs, dinov2.embedding(inputs, resolution=69, readout="three-blocks"))
    dinov2.load_backbone(model, None)
    np.testing.assert_allclose(model(pattern[None])[0, ::192], np.ravel(TIMM), atol=3e-4)


@pytest.mark.slow
def test_an_image_is_embedded_once(tmp_path, caplog):
    caplog.set_level("INFO", "pixelgate")
    images = np.random.default_rng(0).integers(256, size=(11, *SHAPE), dtype=np.uint8)
    first = Embedder(SHAPE, tmp_path, resolution=28).embed(pixels(np.vstack([images, images])))
    assert "Embedding 11/11" in caplog.text
    assert len(np.unique(first, axis=0)) == 11

    caplog.clear()
    again = Embedder(SHAPE, tmp_path, resolution=28).embed(pixels(images[::-1]))
    assert "Embedding" not in caplog.text
    np.testing.assert_array_equal(again[::-1], first[:11])


def test_weights_of_another_network_are_refused(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    embedder = Embedder(SHAPE, tmp_path, resolution=28, weights=str(tmp_path))
    with pytest.raises(InputError, match=r"model\.weights: .* does not fit"):
        embedder.embed(pixels(np.zeros((1, *SHAPE), np.uint8)))
