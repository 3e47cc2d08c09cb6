import shutil

import numpy as np
import pytest
import tensorflow as tf

from pixelgate.components.model.session import SessionModel
from tests.support import CLASSES, digits, encode

IMAGES, LABELS = digits(per_class=10)
FILES = [encode(image) for image in IMAGES]


def test_files_of_any_mix_of_sizes_get_class_names(model):
    enlarged = [encode(np.kron(image, np.ones((3, 5), np.uint8)), "JPEG") for image in IMAGES]
    answers = model.predict(FILES + enlarged)
    small, large = np.split(answers["label"].astype(str), 2)
    assert np.mean(small == np.array(CLASSES)[LABELS]) > 0.9
    assert large.tolist() == [model.predict([file])["label"][0].decode() for file in enlarged]
    np.testing.assert_allclose(answers["probabilities"].sum(1), 1, rtol=1e-5)
    np.testing.assert_array_equal(answers["confidence"], answers["probabilities"].max(1))


@pytest.mark.parametrize("channels", [1, 3])
def test_pixels_get_the_same_answers_as_their_files(model, channels):
    answers = model.run("pixels", {"pixels": IMAGES[..., None].repeat(channels, -1)})
    np.testing.assert_allclose(
        answers["probabilities"], model.predict(FILES)["probabilities"], 1e-4
    )


def test_a_model_that_is_copied_without_its_extras_still_names_its_classes(published, tmp_path):
    extras = shutil.ignore_patterns("assets.extra")
    bare = shutil.copytree(published.result.model_dir, tmp_path / "1", ignore=extras)
    assert SessionModel(bare).classes == sorted(CLASSES)


def test_classify_takes_examples(model):
    features = [{"image/encoded": tf.train.Feature(bytes_list={"value": [file]})} for file in FILES]
    examples = [tf.train.Example(features={"feature": f}).SerializeToString() for f in features]
    answers = model.run("classify", {"inputs": np.array(examples, object)})
    assert answers["classes"].astype(str).tolist() == [sorted(CLASSES)] * len(FILES)
    np.testing.assert_allclose(answers["scores"], model.predict(FILES)["probabilities"], 1e-4)
