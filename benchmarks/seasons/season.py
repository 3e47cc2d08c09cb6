"""Plays one season under each rule. An accident is what might have happened in a week instead."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.seasons.learners import Learner, Model
from benchmarks.seasons.pool import Pool
from benchmarks.seasons.rules import Released, Rule, Today
from benchmarks.seasons.weeks import People

HONEST = "Honest"
RULES = {"pixelgate": Today, "0.2.1": Released}

_FIRST_IMAGES, _MOST_IMAGES = 300, 3000
_UNSEEN_SHARE = 0.4
_ACCIDENTS_A_WEEK = 3


@dataclass(frozen=True)
class Night:
    rule: str
    season: int
    images: int
    event: str
    objection: str | None
    accuracy: float
    """Of the night's model on the unseen images, as are the figures below."""
    honest_accuracy: float
    """Of the model that the week gives without an accident."""
    served_accuracy: float
    newly_wrong: float


def play(pool: Pool, learner: Learner, season: int) -> Iterator[Night]:
    random = np.random.default_rng(season)
    groups = random.permutation(np.unique(pool.table.groups))
    is_unseen = np.isin(pool.table.groups, groups[: int(_UNSEEN_SHARE * len(groups))])
    people = People(pool.labels, random.permutation(np.flatnonzero(~is_unseen)), random)

    def right(model: Model) -> np.ndarray:
        return (model.predictions == pool.labels)[is_unseen]

    rules: dict[str, Rule] = {}
    filing = None
    for data in people.honest_weeks(_FIRST_IMAGES, _MOST_IMAGES):
        accidents = [people.accident(data) for _ in range(_ACCIDENTS_A_WEEK)]
        spoilt = [(event, pool.file(labels, filing)) for event, labels in accidents]
        filing, seed = pool.file(data, filing), int(random.integers(2**31))
        for name, kind in RULES.items():
            honest = learner.learn(filing, seed, keep_test_out=kind is Released)
            if name not in rules:
                rules[name] = kind(pool, honest)
                continue
            rule = rules[name]
            for event, filed in [*spoilt, (HONEST, filing)]:
                model = learner.learn(filed, seed, keep_test_out=kind is Released)
                objection = rule.objection(model)
                yield Night(
                    rule=name,
                    season=season,
                    images=len(data),
                    event=event,
                    objection=objection,
                    accuracy=right(model).mean(),
                    honest_accuracy=right(honest).mean(),
                    served_accuracy=right(rule.served).mean(),
                    newly_wrong=np.mean(right(rule.served) > right(model)),
                )
                if event == HONEST and not objection:
                    rule.publish(model)
