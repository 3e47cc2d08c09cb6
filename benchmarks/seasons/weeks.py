"""What people do to the data in a week. The data is a label for each row of the pool."""

from collections.abc import Iterator

import numpy as np

Labels = dict[int, int]

_SLIPS = 0.02


class People:
    """They file images from `supply`, and get one in fifty wrong even in an honest week."""

    def __init__(self, truth: np.ndarray, supply: np.ndarray, random: np.random.Generator) -> None:
        self._truth, self._supply, self._random = truth, supply, random
        self._classes = truth.max() + 1

    def honest_weeks(self, first: int, last: int) -> Iterator[Labels]:
        data = self._filed(self._supply[:first])
        while len(data) <= last:
            yield data
            waiting = self._waiting(data)
            if not len(waiting):
                return
            if self._random.random() < 0.2:  # Someone has collected one class.
                waiting = waiting[self._truth[waiting] == self._truth[waiting[0]]]
            data = data | self._filed(waiting[: int(len(data) * self._random.uniform(0.03, 0.15))])
            if self._random.random() < 0.15:  # Someone has corrected the labels.
                data = {row: int(self._truth[row]) for row in data}
            if self._random.random() < 0.15:  # Someone has weeded.
                data = _without(data, self._some(list(data), self._random.uniform(0.01, 0.04)))

    def accident(self, data: Labels) -> tuple[str, Labels]:
        """One of any kind and size, on top of the week's honest work."""
        kinds = {
            "A batch misfiled": self._misfile,
            "New labels at random": self._label_at_random,
            "Part of a class lost": self._lose_class,
            "Part of all data lost": self._lose_part,
            "Old images moved": self._move,
            "Two names swapped": self._swap,
        }
        kind = self._random.choice(list(kinds), p=[0.3, 0.25, 0.15, 0.1, 0.15, 0.05])
        one, other = self._random.choice(self._classes, 2, replace=False).tolist()
        return str(kind), kinds[kind](data, one, other)

    def _misfile(self, data: Labels, one: int, other: int) -> Labels:
        waiting = self._waiting(data)
        size = int(len(data) * self._random.choice([0.02, 0.04, 0.08, 0.15]))
        return data | dict.fromkeys(waiting[self._truth[waiting] == one][:size].tolist(), other)

    def _label_at_random(self, data: Labels, one: int, other: int) -> Labels:
        rows = self._waiting(data)[: int(len(data) * self._random.choice([0.03, 0.06, 0.12, 0.25]))]
        labels = self._random.integers(self._classes, size=len(rows))
        return data | dict(zip(rows.tolist(), labels.tolist(), strict=True))

    def _lose_class(self, data: Labels, one: int, other: int) -> Labels:
        share = self._random.choice([0.3, 0.5, 0.7, 0.9])
        return _without(data, self._some(_rows_of(data, one), share))

    def _lose_part(self, data: Labels, one: int, other: int) -> Labels:
        return _without(data, self._some(list(data), self._random.choice([0.2, 0.4, 0.7])))

    def _move(self, data: Labels, one: int, other: int) -> Labels:
        share = self._random.choice([0.15, 0.3, 0.6])
        return data | dict.fromkeys(self._some(_rows_of(data, one), share), other)

    def _swap(self, data: Labels, one: int, other: int) -> Labels:
        names = {one: other, other: one}
        return {row: names.get(label, label) for row, label in data.items()}

    def _filed(self, rows: np.ndarray) -> Labels:
        offsets = self._random.integers(1, self._classes, len(rows))
        slips = self._random.random(len(rows)) < _SLIPS
        labels = (self._truth[rows] + slips * offsets) % self._classes
        return dict(zip(rows.tolist(), labels.tolist(), strict=True))

    def _waiting(self, data: Labels) -> np.ndarray:
        return self._supply[~np.isin(self._supply, list(data))]

    def _some(self, rows: list[int], share: float) -> list[int]:
        return self._random.choice(rows, int(share * len(rows)), replace=False).tolist()


def _rows_of(data: Labels, label: int) -> list[int]:
    return [row for row in data if data[row] == label]


def _without(data: Labels, rows: list[int]) -> Labels:
    return {row: data[row] for row in data.keys() - set(rows)}
