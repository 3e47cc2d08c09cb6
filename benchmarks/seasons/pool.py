"""A public data set, from which a season draws the images that are filed and those never seen."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pixelgate.components.artifacts.examples import PIXELS, read_rows
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import firsts
from pixelgate.components.example_gen.ingest import ingest
from pixelgate.components.example_gen.options import ImageOptions
from pixelgate.components.example_gen.sources import open_source
from pixelgate.components.example_gen.splits import Member, assign_splits
from pixelgate.components.learning.features import fixed_features

_MOST_IMAGES = 8000
_LARGEST_SMALL_SIDE = 64


@dataclass(frozen=True)
class Filing:
    """The data of one week."""

    rows: np.ndarray
    """Of the pool, ascending."""
    labels: np.ndarray
    """As they were filed, rightly or not."""
    splits: np.ndarray


@dataclass(frozen=True)
class Pool:
    """One image of each picture."""

    table: ImageTable
    classes: list[str]
    labels: np.ndarray
    features: np.ndarray
    pixels: np.ndarray | None
    """None for photos, which are learnt from their features."""

    @classmethod
    def read(cls, source: Path, cache: Path) -> "Pool":
        examples_dir = cache / "examples" / source.name
        if not ImageTable.is_in(examples_dir):
            examples_dir.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory() as scratch:
                places = {"examples_dir": examples_dir, "scratch": Path(scratch)}
                ingest(open_source(str(source)), ImageOptions(), data=str(source), **places)
        table = ImageTable.read(examples_dir)
        rows = np.sort(np.random.default_rng(0).permutation(firsts(table.pictures))[:_MOST_IMAGES])
        classes, labels = np.unique(table.labels[rows], return_inverse=True)
        features = fixed_features(examples_dir, cache, rows).values
        pixels = np.concatenate([each[PIXELS] for each in read_rows(examples_dir, [PIXELS], rows)])
        is_small = max(pixels.shape[1:3]) <= _LARGEST_SMALL_SIDE
        return cls(table.take(rows), list(classes), labels, features, pixels if is_small else None)

    def file(self, labels: dict[int, int], before: Filing | None) -> Filing:
        """Splits these rows as ExampleGen would, a week after `before`."""
        settled = dict(zip(before.rows.tolist(), before.splits, strict=True)) if before else {}
        rows = sorted(labels)
        members = [
            Member(int(self.table.groups[row]), str(labels[row]), None, row, settled.get(row))
            for row in rows
        ]
        splits = np.array(assign_splits(members, ImageOptions()), object)
        return Filing(np.array(rows), np.array([labels[row] for row in rows]), splits)

    def table_of(self, filing: Filing) -> ImageTable:
        names = np.array(self.classes, object)[filing.labels]
        return replace(self.table.take(filing.rows), labels=names, splits=filing.splits)
