"""How often the gate passes a retrain that is as good, and rejects one that is 2 points worse.

Each image has its own chance of being answered rightly, drawn so that models are 85% right and
disagree on 12% of images. A retrain's true accuracy has a standard deviation of 0.3 points.
"""

import argparse
from collections import deque
from itertools import product

import numpy as np

from pixelgate.components.evaluator.gate import Gate
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.pairing import Pairing
from pixelgate.components.model.card import ClassScore, ModelScores
from pixelgate.components.pusher.options import RetentionOptions

ACCURACY, DISAGREEMENT, SPREAD, WORSE = 0.85, 0.12, 0.003, 0.02
WEEKS = 52


class World:
    """One test set. A model is whether it gets each image right."""

    def __init__(self, random: np.random.Generator, images: int, classes: int) -> None:
        self.random, self.rows = random, np.arange(images)
        self.labels = self.rows % classes
        # For a beta distribution, 2 E[p (1 - p)] = 2 m (1 - m) k / (k + 1).
        k = 1 / (2 * ACCURACY * (1 - ACCURACY) / DISAGREEMENT - 1)
        self.ease = random.beta(ACCURACY * k, (1 - ACCURACY) * k, images)
        self.per_class = [
            ClassScore(name=str(name), train_images=0, test_images=n, precision=None, recall=None)
            for name, n in enumerate(np.bincount(self.labels, minlength=classes))
        ]

    def model(self, advantage: float) -> np.ndarray:
        """Gains and losses fall on the images that models disagree about."""
        chance = self.ease + advantage * self.ease * (1 - self.ease) / (DISAGREEMENT / 2)
        return self.random.random(len(chance)) < chance

    def retrain(self) -> np.ndarray:
        return self.model(self.random.normal(0, SPREAD))

    def gate(self, candidate: np.ndarray, *rivals: np.ndarray) -> Gate:
        """The served model is the first rival."""
        scores = ModelScores(
            accuracy=candidate.mean(),
            interval=(0, 1),
            test_images=len(candidate),
            calibration_error=0,
            per_class=self.per_class,
        )
        served, *earlier = (Pairing(0, self.rows, self.labels, candidate, each) for each in rivals)
        return Gate(GateOptions(), scores, served, earlier)


def passes(gate: Gate) -> bool:
    return all(check.passed for check in gate.checks())


def year_of_retrains(world: World) -> float:
    """The share that pass, when each is also held to the retained versions and the anchor."""
    anchor, pushed = world.retrain(), 0
    recent = deque([anchor], maxlen=RetentionOptions().versions - 1)
    for _ in range(WEEKS):
        candidate = world.retrain()
        gate = world.gate(candidate, *recent, anchor)
        if passes(gate):
            pushed += 1
            recent.appendleft(candidate)
            if gate.clearly_beats(gate.earlier[-1]):
                anchor = candidate
    return pushed / WEEKS


def rates(images: int, classes: int, trials: int) -> tuple[float, float]:
    """The share of equal retrains passed, and of worse ones rejected."""
    random, outcomes = np.random.default_rng([0, images, classes]), []
    for _ in range(trials):
        world = World(random, images, classes)
        equal = world.gate(world.retrain(), world.retrain())
        worse = world.gate(world.model(-WORSE), world.model(0))
        outcomes.append((passes(equal), not passes(worse)))
    passed, rejected = np.mean(outcomes, 0)
    return passed, rejected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5000)
    trials = parser.parse_args().trials
    print("| Test images | Classes | Equal: passed | 2 points worse: rejected | A year: passed |")
    print("|--:|--:|--:|--:|--:|")
    for images, classes in product((10_000, 1000, 100), (10, 200)):
        passed, rejected = rates(images, classes, trials)
        random = np.random.default_rng([1, images, classes])
        years = [year_of_retrains(World(random, images, classes)) for _ in range(trials // 25 + 1)]
        print(f"| {images:,} | {classes} | {passed:.1%} | {rejected:.1%} | {np.mean(years):.1%} |")


if __name__ == "__main__":
    main()
