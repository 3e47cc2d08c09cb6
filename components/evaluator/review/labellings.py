"""Today's labels beside those that a version was accepted with."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE, firsts, positions
from pixelgate.components.common.wording import natural_order
from pixelgate.components.evaluator.objections import DisputedImage


@dataclass(frozen=True)
class Labellings:
    """A row for each picture under each label that it has or had. Copies count once."""

    classes: list[str]
    pictures: np.ndarray
    groups: np.ndarray
    names: np.ndarray
    labels: np.ndarray
    """Positions in `classes`."""
    earlier_labels: np.ndarray
    """The label that the picture had, or NOWHERE if it is new."""
    rows_before: np.ndarray
    """Where the picture stands under this label in the earlier table, or NOWHERE."""
    rows_now: np.ndarray
    """The same, in today's table."""

    @classmethod
    def between(
        cls, before: ImageTable, now: ImageTable, current_names: Mapping[str, str]
    ) -> "Labellings":
        """An earlier class that `current_names` lacks is left out."""
        classes = sorted({*now.labels, *current_names.values()}, key=natural_order)
        position = {name: index for index, name in enumerate(classes)}
        old_position = {old: position[new] for old, new in current_names.items()}
        labels_now = np.array([position[name] for name in now.labels], int)
        labels_before = np.array([old_position.get(name, NOWHERE) for name in before.labels], int)

        twins = before.rows_of(now)
        is_known = twins != NOWHERE
        pictures_now, earlier_labels = now.pictures.copy(), np.full(len(now), NOWHERE)
        pictures_now[is_known] = before.pictures[twins[is_known]]
        earlier_labels[is_known] = labels_before[twins[is_known]]

        # Today's rows come first, so that a picture goes by today's name and group.
        both = now.joined(before)
        pictures = np.concatenate([pictures_now, before.pictures])
        labels = np.concatenate([labels_now, labels_before])
        pairs = np.unique(pictures, return_inverse=True)[1] * (len(classes) + 1) + labels
        rows = firsts(pairs)
        rows = rows[labels[rows] != NOWHERE]
        return cls(
            classes=classes,
            pictures=pictures[rows],
            groups=both.groups[positions(pictures[rows], pictures)],
            names=both.names[rows],
            labels=labels[rows],
            earlier_labels=np.concatenate([earlier_labels, labels_before])[rows],
            rows_before=positions(pairs[rows], pairs[len(now) :]),
            rows_now=positions(pairs[rows], pairs[: len(now)]),
        )

    def __len__(self) -> int:
        return len(self.pictures)

    @cached_property
    def was_there(self) -> np.ndarray:
        return self.rows_before != NOWHERE

    @cached_property
    def is_there(self) -> np.ndarray:
        return self.rows_now != NOWHERE

    @cached_property
    def is_new(self) -> np.ndarray:
        return self.earlier_labels == NOWHERE

    @cached_property
    def is_relabelled(self) -> np.ndarray:
        return ~self.was_there & ~self.is_new

    @cached_property
    def rows_of_pictures(self) -> np.ndarray:
        """Where each picture stands in today's table under any label, or NOWHERE."""
        return self.rows_now[positions(self.pictures, self.pictures)]

    @cached_property
    def is_gone(self) -> np.ndarray:
        return self.rows_of_pictures == NOWHERE

    @cached_property
    def is_settled(self) -> np.ndarray:
        """Accepted under this label and not given another since, whether or not it is there."""
        return self.was_there & (self.is_there | self.is_gone)

    @cached_property
    def is_of_known_class(self) -> np.ndarray:
        return np.isin(self.labels, self.labels[self.was_there])

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen rows of each class."""
        return np.bincount(self.labels[chosen], minlength=len(self.classes))

    def disputed(
        self, chosen: np.ndarray, suggestions: np.ndarray | None = None
    ) -> list[DisputedImage]:
        """The chosen rows, for a person to look at. `suggestions` has a class for every row."""
        return [
            DisputedImage(
                name=self.names[row],
                label=self.classes[self.labels[row]],
                suggestion=None if suggestions is None else self.classes[suggestions[row]],
                row=None if self.rows_now[row] == NOWHERE else self.rows_now[row],
            )
            for row in sorted(np.flatnonzero(chosen), key=self.names.__getitem__)
        ]
