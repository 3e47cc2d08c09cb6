"""The frozen network over five folds, and the label audit, with each photo embedded once."""

import argparse
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.datasets import FOLDS
from benchmarks.processes import spread
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.splits import TEST, TRAIN
from pixelgate.components.common.wording import natural_order
from pixelgate.components.example_gen.ingest import ingest
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.learning.audit import second_opinions
from pixelgate.components.learning.frozen import Embedded
from pixelgate.components.learning.options import TrainOptions
from pixelgate.components.model.choice import in_words
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.tuner.automatic import best_head, frozen_settings
from pixelgate.components.tuner.options import TunerSettings
from pixelgate.components.tuner.study import Study

WRONG_SHARE = 0.05
SEEDS = 3


def folds_of(keys: np.ndarray, seed: int) -> np.ndarray:
    """Images that share a key share a fold."""
    distinct, numbers = np.unique(keys, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[numbers] % FOLDS


def embedded(study: Study, chosen: np.ndarray) -> Embedded:
    classes = sorted(set(study.table.labels), key=natural_order)
    rows = np.flatnonzero(chosen)
    return Embedded.of(study.examples_dir, study.store_dir, rows, classes, study.settings.model)


def score_folds(study: Study, folds: np.ndarray) -> float:
    """The Tuner picks a head on four folds. Finer images and fine-tuning are not weighed."""
    accuracies = []
    for fold in range(FOLDS):
        study.table = replace(study.table, splits=np.where(folds == fold, TEST, TRAIN))
        trial = best_head(study, frozen_settings(study.settings.model, study.data.shape)).trial
        readout, ridge = trial.settings["model.readout"], trial.settings["model.ridge"]
        head = embedded(study, folds != fold).regression(readout).head(ridge)
        test = embedded(study, folds == fold)
        accuracies.append(np.mean(head.scores(test.features(readout)).argmax(1) == test.labels))
        chosen = f"{in_words(trial.settings)}; {trial.accuracy:.1%} in cross-validation"
        print(f"  {accuracies[-1]:.1%} with {chosen}")
    return float(np.mean(accuracies))


def cleanlab_doubts(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As its tutorial has it, from a logistic regression's cross-validated probabilities."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    standard = (features - features.mean(0)) / features.std(0)
    model = LogisticRegression(C=0.01, max_iter=300)
    probabilities = cross_val_predict(model, standard, labels, method="predict_proba")
    return -get_label_quality_scores(labels, probabilities)


def find_wrong_labels(images: Embedded) -> None:
    """Of as many top suspects as labels were made wrong, the share that are among them."""
    features, found = images.embeddings.astype(np.float32), dict[str, list[float]]()
    for seed in range(SEEDS):
        random, labels = np.random.default_rng(seed), images.labels.copy()
        wrong = random.choice(len(labels), round(WRONG_SHARE * len(labels)), replace=False)
        labels[wrong] += random.integers(1, images.classes, len(wrong))
        labels %= images.classes
        opinions = second_opinions(features, labels, images.classes, images.table)
        doubts = {"The audit": np.where(opinions.are_suspect, opinions.doubts, 0)}
        if find_spec("cleanlab"):
            doubts["cleanlab"] = cleanlab_doubts(features, labels)
        for name, values in doubts.items():
            top = np.argsort(-values)[: len(wrong)]
            found.setdefault(name, []).append(float(np.isin(top, wrong).mean()))
    for name, shares in found.items():
        print(f"{name} finds {np.mean(shares):.1%} of the wrong labels", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", help="labelled photos; any split that they have is ignored")
    parser.add_argument("--cache", type=Path, help="a folder to keep the embeddings in")
    parser.add_argument("--resolution", type=int, help="in place of the usual one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, examples = Path(folder), Path(tempfile.mkdtemp(dir=folder))
        store, source = options.cache or scratch, open_source(options.photos, ImageOptions())
        places = {"examples_dir": examples, "scratch": scratch, "store_dir": store}
        ingest(source, ImageOptions(), data=options.photos, **places)
        table = ImageTable.read(examples)
        pictures, groups = len(set(table.pictures)), len(set(table.groups))
        print(f"{len(table):,} images, {pictures:,} pictures, {groups:,} scenes")

        model = ModelOptions(resolution=options.resolution)
        settings = TunerSettings(model=model, train=TrainOptions(), cache_dir=store)
        study = Study("benchmark", settings, examples, transform_dir=scratch, scratch=scratch)
        for name, keys in ("Folds by file", table.names), ("Grouped folds", table.groups):
            scores = [100 * score_folds(study, folds_of(keys, seed)) for seed in range(SEEDS)]
            print(f"{name}, %: {spread(scores)}", flush=True)
        find_wrong_labels(embedded(study, np.ones(len(table), bool)))


if __name__ == "__main__":
    main()
