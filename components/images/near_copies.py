"""Finds the images that are one picture, resized or saved again. It needs no network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pixelgate.components.images.descriptors import shrunk
from pixelgate.components.images.shape import ImageShape


class _Tolerance(NamedTuple):
    side: int
    """Of the thumbnails that are compared."""
    usual: float
    """How far a copy's thumbnail may differ, in levels of 255: as a root mean square,"""
    worst: float
    """and in any one cell."""


_FOR_PHOTOS = _Tolerance(side=16, usual=3, worst=12)
# A cell holds few pixels of a small image, so it averages away little of the damage.
_FOR_SMALL_IMAGES = _Tolerance(side=10, usual=9, worst=30)

# Handwritten ones, or parts under a fixed camera, are alike in crowds. Copies are far closer to
# each other than to the crowd around them, which this many neighbours reach into.
_CROWD, _SMALLEST_CROWD = 16, 5
_SHARE_OF_CROWD_DISTANCE = 0.3
# Two blank walls differ little, but only because there is nothing on them.
_SHARE_OF_CONTRAST = 0.2

_BUCKET = 1024
_BUCKETINGS = 3
_AT_ONCE = 64


def thumbnails(images: np.ndarray) -> np.ndarray:
    """What `find_copies` compares, of uint8 images, [N, H, W, C]."""
    side = _tolerance(ImageShape(*images.shape[1:])).side
    small = np.empty((len(images), side, side, images.shape[-1]), np.uint8)
    for start in range(0, len(images), _AT_ONCE):
        rows = slice(start, start + _AT_ONCE)
        small[rows] = np.rint(shrunk(images[rows], side, side))
    return small


def find_copies(small: np.ndarray, shape: ImageShape) -> np.ndarray:
    """A number for each thumbnail, shared by those that are copies of one picture."""
    tolerance = _tolerance(shape)
    cells = small.reshape(len(small), -1)
    crowd_distance = np.full(len(cells), np.inf)
    # Among few images a whole class is smaller than a crowd, and would pass for one picture.
    crowd_size = min(_CROWD, max(_SMALLEST_CROWD, len(cells) // 8))
    found = [np.empty((0, 2), int)]
    for bucket in _buckets(cells):
        distances = _squared_distances(cells[bucket])
        close = np.flatnonzero(distances.min(1) <= tolerance.usual**2)
        rank = min(crowd_size, len(bucket)) - 1
        nearest = np.argpartition(distances[close], rank, axis=1)[:, : rank + 1]
        to_nearest = np.take_along_axis(distances[close], nearest, axis=1)
        rows = bucket[close]
        crowd_distance[rows] = np.minimum(crowd_distance[rows], np.sqrt(to_nearest.max(1)))
        row, column = np.nonzero(to_nearest <= tolerance.usual**2)
        found.append(np.column_stack([rows[row], bucket[nearest[row, column]]]))

    first, second = np.unique(np.concatenate(found), axis=0).T
    differences = cells[first].astype(np.float32) - cells[second]
    usual = np.sqrt(np.mean(differences**2, axis=1))
    crowd = np.minimum(crowd_distance[first], crowd_distance[second])
    contrast = small[first].std(axis=(1, 2), dtype=np.float32).mean(-1)
    are_copies = (
        (np.abs(differences).max(1) <= tolerance.worst)
        & (usual < _SHARE_OF_CROWD_DISTANCE * crowd)
        & (usual < _SHARE_OF_CONTRAST * contrast)
    )
    links = np.ones(are_copies.sum()), (first[are_copies], second[are_copies])
    return connected_components(coo_array(links, (len(cells),) * 2), directed=False)[1]


def _tolerance(shape: ImageShape) -> _Tolerance:
    return _FOR_SMALL_IMAGES if shape.is_small else _FOR_PHOTOS


def _buckets(cells: np.ndarray) -> Iterator[np.ndarray]:
    """Rows that look alike. A cut can part two copies, so the rows are dealt several times."""
    random = np.random.default_rng(0)
    waiting = [np.arange(len(cells))] * (_BUCKETINGS if len(cells) > _BUCKET else 1)
    while waiting:
        rows = waiting.pop()
        if len(rows) <= _BUCKET:
            yield rows
            continue
        one, other = cells[random.choice(rows, 2, replace=False)].astype(np.float32)
        order = np.argsort(cells[rows] @ (one - other), kind="stable")
        waiting.extend(np.array_split(rows[order], 2))


def _squared_distances(cells: np.ndarray) -> np.ndarray:
    """The mean over the cells, between every two rows. A row is infinitely far from itself."""
    centred = (cells - cells.mean(0, dtype=np.float32)) / np.float32(np.sqrt(cells.shape[1]))
    lengths = np.sum(centred**2, axis=1)
    distances = centred @ (-2 * centred.T)
    distances += lengths
    distances += lengths[:, None]
    np.fill_diagonal(distances, np.inf)
    return np.maximum(distances, 0, out=distances)
