"""All that is known of the images of an Examples artifact, but their pixels."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather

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

    def write(self, folder: Path) -> None:
        feather.write_feather(pa.table(vars(self)), str(folder / _FILE))

    @classmethod
    def read(cls, folder: Path) -> "ImageTable":
        table = feather.read_table(str(folder / _FILE))
        return cls(**{field.name: table[field.name].to_numpy() for field in fields(cls)})
