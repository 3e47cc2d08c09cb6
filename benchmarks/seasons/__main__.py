"""Plays seasons on each data set, and prints a table of how each rule did."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.seasons.learners import Learner
from benchmarks.seasons.pool import Pool
from benchmarks.seasons.season import HONEST, RULES, Night, play

_HEADINGS = (
    "Data",
    "Rule",
    "Honest weeks passed",
    "Cost 2 points: stopped",
    "Cost 5 points: stopped",
    "Served at the end, below the best",
    "Right to wrong in a week",
)


def cells(nights: list[Night]) -> Iterator[str]:
    honest = [night for night in nights if night.event == HONEST]
    yield _share([not night.objection for night in honest])
    for cost in (0.02, 0.05):
        costly = [night for night in nights if night.honest_accuracy - night.accuracy >= cost]
        yield _share([bool(night.objection) for night in costly])
    seasons = {night.season for night in honest}
    gaps = [_gap([night for night in honest if night.season == each]) for each in seasons]
    yield f"{100 * np.mean(gaps):.1f}, at worst {100 * max(gaps):.1f}"
    yield f"{np.mean([night.newly_wrong for night in honest if not night.objection]):.1%}"


def _share(outcomes: list[bool]) -> str:
    return f"{np.mean(outcomes):.1%} of {len(outcomes)}"


def _gap(weeks: list[Night]) -> float:
    """Between a season's best honest model and the one that is served when it ends."""
    served = weeks[-1].served_accuracy if weeks[-1].objection else weeks[-1].accuracy
    return max(night.accuracy for night in weeks) - served


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="labelled images")
    parser.add_argument("--seasons", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, required=True, help="for the models, and every night")
    options = parser.parse_args()

    print(f"| {' | '.join(_HEADINGS)} |\n|---|---|--:|--:|--:|--:|--:|")
    for source in options.sources:
        pool = Pool.read(source, options.cache)
        learner = Learner(pool, options.cache)
        seasons = range(options.first_seed, options.first_seed + options.seasons)
        nights = [night for season in seasons for night in play(pool, learner, season)]
        record = json.dumps([asdict(night) for night in nights])
        (options.cache / f"{source.name}.json").write_text(record)
        for rule in RULES:
            row = [source.name, rule, *cells([night for night in nights if night.rule == rule])]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
