"""All that is known of the images of an Examples artifact, but their pixels."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather

from pixelgate.components.common.arrays import NOWHERE, positions

_FILE = "images.arrow"


@dataclass(frozen=True)
class ImageTable:
    """An array for each column. In an artifact, the rows are in the order of its records: the
    training split, then validation, then test."""

    ids: np.ndarray
    """A hash of each image's content. Exact copies share it."""
    pictures: np.ndarray
    """What an image shares with its near-copies: the id of the first of them."""
    groups: np.ndarray
    """What must be held out together: near-copies, and the groups that the user gave."""
    labels: np.ndarray
    splits: np.ndarray
    names: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: np.ndarray) -> "ImageTable":
        return ImageTable(**{name: column[rows] for name, column in vars(self).items()})

    def joined(self, other: "ImageTable") -> "ImageTable":
        both = {name: (column, getattr(other, name)) for name, column in vars(self).items()}
        return ImageTable(**{name: np.concatenate(parts) for name, parts in both.items()})

    def rows_of(self, images: "ImageTable") -> np.ndarray:
        """For each of the images, its own row here, or that of a near-copy, or NOWHERE."""
        by_id = positions(images.ids, self.ids)
        rows = np.where(by_id == NOWHERE, positions(images.pictures, self.pictures), by_id)
        # A copy may be known only through another copy, whose id is here.
        known = np.flatnonzero(rows != NOWHERE)
        through = positions(images.pictures, images.pictures[known])
        indirect = (rows == NOWHERE) & (through != NOWHERE)
        rows[indirect] = rows[known[through[indirect]]]
        return rows

    def write(self, folder: Path) -> None:
        feather.write_feather(pa.table(vars(self)), str(folder / _FILE))

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _FILE).exists()

    @classmethod
    def read(cls, folder: Path) -> "ImageTable":
        table = feather.read_table(str(folder / _FILE))
        return cls(**{field.name: table[field.name].to_numpy() for field in fields(cls)})
