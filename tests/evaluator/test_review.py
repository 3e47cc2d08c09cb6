"""The review of batches whose images are alike, as one day's photos are."""

import numpy as np
import pytest

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.evaluator.review.accidents import Inquiry
from pixelgate.components.evaluator.review.classes import is_misspelling
from pixelgate.components.evaluator.review.labellings import Labellings

CLASSES = ["glass", "metal", "plastic"]
TRUTH = np.repeat([0, 1, 2], 60)
BATCH = 20
"""The first images of glass have a look of their own."""
FEATURES = np.random.default_rng(0).normal(size=(len(TRUTH), 24))
FEATURES[:, :12] += 3 * np.eye(3).repeat(4, axis=1)[TRUTH]
FEATURES[:BATCH, 12:] += 4


def filed(label, rows=range(BATCH)):
    """These rows are under `label`, or are not there if that is None."""
    labels = np.array(CLASSES, object)[TRUTH]
    labels[rows] = label
    ids = np.arange(len(TRUTH))
    splits = np.full(len(ids), "train", object)
    table = ImageTable(ids, ids, ids, labels, splits, ids.astype(str).astype(object))
    return table if label else table.take(np.delete(ids, rows))


def objections(before, now):
    images = Labellings.between(before, now, {name: name for name in before.labels})
    truth = np.array([images.classes.index(name) for name in CLASSES])[TRUTH[images.pictures]]
    answers = np.where(images.is_new | ~images.is_of_known_class, truth, NOWHERE)
    inquiry = Inquiry(images, 1, answers, {}, lambda rows: FEATURES[images.pictures[rows]])
    return [objection.name for objection in inquiry.objections()]


def test_a_misfiled_batch_that_was_accepted_can_be_corrected():
    assert objections(filed("plastic"), filed("glass")) == []


@pytest.mark.parametrize("images", [BATCH, 30, 58])
def test_moving_it_the_other_way_stops_the_run(images):
    found = objections(filed("glass"), filed("plastic", range(images)))
    assert found == ["Labels have changed for the worse"]


def test_a_new_class_with_a_look_of_its_own_passes_unless_its_name_is_a_slip():
    assert objections(filed(None), filed("bottles")) == []
    assert objections(filed(None), filed("Glas")) == ["A new class looks like an old one"]


def test_a_folder_that_mixes_the_classes_is_no_new_class():
    mixed = range(0, len(TRUTH), 5)
    found = objections(filed(None, mixed), filed("week 12", mixed))
    assert found == ["A new class looks unsorted"]


def test_a_class_that_began_with_two_images_may_grow():
    grown = filed("tins", range(60, 75))
    begun = grown.take(np.delete(grown.ids, range(62, 75)))
    assert objections(begun, grown) == [], "the served model takes them all for metal"


@pytest.mark.parametrize(
    ("new", "old", "other", "expected"),
    [
        ("Cat ", "cat", "car", True),
        ("plastik", "plastic", "paper", True),
        ("cats", "cat", "dog", True),
        ("car", "cat", "dog", False),
        ("a", "A", "B", False),
        ("bay10", "bay1", "yard", False),
        ("grade C", "grade B", "grade A", False),
    ],
)
def test_names_that_are_alike_by_design_are_no_slips(new, old, other, expected):
    assert is_misspelling(new, old, [new, old, other]) == expected
