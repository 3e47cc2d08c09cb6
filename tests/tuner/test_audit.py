import json

import numpy as np
from sklearn.datasets import load_digits

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.learning import audit, second_opinion
from tests.support import cli, write_folders


def test_check_names_misfiled_images_of_every_split(tmp_path):
    data = write_folders(tmp_path / "data")
    moved = {f"two/{number:04d}.png" for number in range(0, 60, 12)}
    for name in moved:
        (data / name.replace("two", "zero")).rename(data / name)
    suspects = json.loads(cli("check", data, "--labels", "--json").stdout)["suspect_labels"]
    assert {each["path"] for each in suspects[:5]} == moved
    assert {(each["label"], each["suggestion"]) for each in suspects[:5]} == {("two", "zero")}
    assert len(suspects) <= 7
    assert [each["score"] for each in suspects] == sorted(each["score"] for each in suspects)[::-1]


def test_past_the_sample_wrong_labels_are_found_and_a_rare_class_is_spared(monkeypatch):
    monkeypatch.setattr(second_opinion, "MOST_PICTURES", 400)
    features, labels = load_digits(return_X_y=True)
    rows = np.r_[np.flatnonzero(labels), np.flatnonzero(labels == 0)[:8]]
    features, labels, ids = features[rows], labels[rows], np.arange(len(rows))
    wrong = np.arange(10, 1600, 40)
    labels[wrong] = labels[wrong] % 9 + 1
    table = ImageTable(ids, ids, ids, labels, labels, labels)
    opinions = audit.second_opinions(features, labels, 10, table)
    assert opinions.are_suspect[wrong].mean() >= 0.8
    assert not opinions.are_suspect[labels == 0].any()


def test_a_label_that_is_ruled_out_is_doubted_most_even_if_the_suggestion_is_unsure():
    ruled_out, runner_up = [0.001, 0.5, 0.499], [0.1, 0.89, 0.01]
    opinions = audit.Opinions.of(np.array([ruled_out, runner_up]), np.array([0, 0]))
    assert opinions.doubts.tolist() == [0.999, 0.9]
