"""What triage's picks are worth, and how often a class without labels is called unfamiliar.

python -m benchmarks.few_labels WORKDIR

Heads are fitted to the embeddings of the workdir's images, as the Trainer fits them.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.special import softmax

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.learning.calibration import fit_temperature
from pixelgate.components.learning.frozen import LOGITS_PER_SCORE, Embedded
from pixelgate.components.learning.kernel import KernelRidge, Lift, fit_head
from pixelgate.components.model.baseline import UNFAMILIAR_SHARE
from pixelgate.components.model.familiarity import Familiarity, held_out_distances
from pixelgate.components.networks.options import ModelOptions
from pixelgate.components.serving.triage.picks import choose_picks, doubts_of
from pixelgate.pipeline.workdir.labelled import newest_labelled
from pixelgate.pipeline.workdir.layout import Workdir

FIRST_LABELS, MORE_LABELS, SEEDS = 100, 200, 5
ROUNDS = 4
TEST_SHARE = 0.3
IMAGES_OF_KNOWN_CLASSES = 1000


def with_picks(images: Embedded, labelled: np.ndarray, pool: np.ndarray, rounds: int) -> np.ndarray:
    """After each round, the head is fitted again."""
    features, labels, groups = images.embeddings, images.labels, images.table.groups
    for _ in range(rounds):
        regression = KernelRidge(features[labelled], labels[labelled], images.classes)
        head, held_out = regression.head(), regression.held_out(groups[labelled])
        temperature = fit_temperature(LOGITS_PER_SCORE * held_out, labels[labelled])
        logits = LOGITS_PER_SCORE * head.scores(features[pool])
        doubts = doubts_of(softmax(logits / temperature, axis=1))
        picks = choose_picks(head.lift.unit(features[pool]), doubts, MORE_LABELS // rounds)
        labelled, pool = np.r_[labelled, pool[picks]], np.delete(pool, picks)
    return labelled


def errors_after_labelling(images: Embedded, seed: int) -> list[float]:
    """With the first labels; with more at random; and with picks, at once and in rounds."""
    features, labels, groups = images.embeddings, images.labels, images.table.groups
    random, kinds = np.random.default_rng(seed), np.unique(groups)
    is_test = np.isin(groups, random.choice(kinds, int(TEST_SHARE * len(kinds)), replace=False))
    first, pool = np.split(random.permutation(np.flatnonzero(~is_test)), [FIRST_LABELS])

    def error(rows: np.ndarray) -> float:
        scores = fit_head(features[rows], labels[rows], images.classes).scores(features[is_test])
        return np.mean(scores.argmax(1) != labels[is_test])

    picked = [with_picks(images, first, pool, rounds) for rounds in (1, ROUNDS)]
    return [error(rows) for rows in (first, np.r_[first, pool[:MORE_LABELS]], *picked)]


def unfamiliar_share(images: Embedded, left_out: int) -> float:
    others = np.random.default_rng(0).permutation(np.flatnonzero(images.labels != left_out))
    known = others[:IMAGES_OF_KNOWN_CLASSES]
    features, labels = Lift.of(images.embeddings[known], 0).unit(images.embeddings), images.labels
    usual = held_out_distances(features[known], labels[known], images.table.groups[known])
    distances = Familiarity.fit(features[known], labels[known]).distance(
        features[labels == left_out]
    )
    return np.mean(distances > np.quantile(usual, 1 - UNFAMILIAR_SHARE))


def show(images: Embedded, classes: list[str]) -> None:
    runs = [errors_after_labelling(images, seed) for seed in range(SEEDS)]
    first, at_random, at_once, in_rounds = np.mean(runs, axis=0)
    print(f"Errors with {FIRST_LABELS} labels: {first:.2%}")
    print(f"With {MORE_LABELS} more: {at_random:.2%} at random")
    print(f"Picked: {at_once:.2%} at once, and {in_rounds:.2%} in {ROUNDS} rounds")
    for index, name in enumerate(classes):
        print(f"Left out, {unfamiliar_share(images, index):.0%} of {name} is unfamiliar")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    workdir = Workdir.published(parser.parse_args().workdir)
    examples = newest_labelled(workdir)[0]
    table = ImageTable.read(examples)
    rows, classes = np.arange(len(table)), sorted(set(table.labels))
    show(Embedded.of(examples, workdir.cache, rows, classes, ModelOptions()), classes)


if __name__ == "__main__":
    main()
