"""Finds the photos that show one scene: crops of a picture, and the shots of a burst.

Each is a picture of its own, which counts and may have its own label. But one gives the others
away, so they share a split and are held out together, like a group that the user gave.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.arrays import positions
from pixelgate.components.example_gen.chunks import Chunk
from pixelgate.components.learning.embeddings import Embedder, Pixels
from pixelgate.components.learning.features import are_embedded
from pixelgate.components.learning.kernel import Lift
from pixelgate.components.networks import dinov2

# Every two pictures are compared, and ExampleGen's pod has no GPU to embed more on.
_MOST_PHOTOS = 20_000
# Parts under a fixed camera are all alike. A scene stands out even from such a crowd.
_CROWD = 16
_SHARE_OF_CROWD_DISTANCE = 0.5
# Held out whole, a larger scene would leave too little of its class to learn from.
_MOST_OF_A_CLASS = 0.25
_ROWS_AT_ONCE = 1024


def scenes_of(
    pictures: np.ndarray,
    labels: Sequence[str],
    looks: Looks,
    chunks: Sequence[Chunk],
    listed_at: np.ndarray,
    store_dir: Path,
) -> np.ndarray:
    """For each image, one picture that names its scene. `listed_at` is its place in the chunks."""
    shape = chunks[0].shape
    if not (_CROWD < len(pictures) <= _MOST_PHOTOS and are_embedded(shape)):
        return pictures

    def read(rows: np.ndarray) -> Iterator[np.ndarray]:
        wanted = listed_at[rows]
        for chunk in chunks:
            inside = wanted[(wanted >= chunk.start) & (wanted < chunk.stop)]
            if len(inside):
                pixels = np.fromfile(chunk.path("pixels"), np.uint8).reshape(-1, *shape)
                yield pixels[inside - chunk.start]

    embeddings = Embedder(shape, store_dir).embed(Pixels(shape, looks.pixel_hashes, read))
    # By content, so that which copy stands for a picture does not depend on the files' names.
    order = np.argsort(looks.pixel_hashes, kind="stable")
    distinct = np.unique(pictures)
    # The high bits of a scene's name choose its split, so they must not choose the name.
    distinct = distinct[np.argsort(distinct & 0xFFFFFFFF, kind="stable")]
    rows = order[positions(distinct, pictures[order])]
    class_tokens = embeddings[rows, : dinov2.READOUT_WIDTHS["class-token"]]
    scenes = find_scenes(class_tokens, [labels[row] for row in rows])
    return distinct[scenes][positions(pictures, distinct)]


def find_scenes(features: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """For each picture, the first row of its scene."""
    rows = np.arange(len(features))
    if len(rows) <= _CROWD:
        return rows
    nearest, distances = _neighbours(Lift.of(features, most_directions=0).unit(features))
    crowd = distances.max(1)
    is_close = distances < _SHARE_OF_CROWD_DISTANCE * np.minimum(crowd[:, None], crowd[nearest])
    links = np.ones(is_close.sum()), (np.nonzero(is_close)[0], nearest[is_close])
    scenes = connected_components(coo_array(links, (len(rows),) * 2), directed=False)[1]

    class_sizes = Counter(labels)
    too_large = [
        scene
        for (scene, label), size in Counter(zip(scenes, labels, strict=True)).items()
        if size > _MOST_OF_A_CLASS * class_sizes[label]
    ]
    return np.where(np.isin(scenes, too_large), rows, positions(scenes, scenes))


def _neighbours(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each row's crowd, and how far they are."""
    nearest, cosines = [], []
    for start in range(0, len(units), _ROWS_AT_ONCE):
        products = units[start : start + _ROWS_AT_ONCE] @ units.T
        np.fill_diagonal(products[:, start:], -1)
        nearest.append(np.argpartition(products, -_CROWD, axis=1)[:, -_CROWD:].copy())
        cosines.append(np.take_along_axis(products, nearest[-1], axis=1))
    return np.vstack(nearest), np.sqrt(np.maximum(2 - 2 * np.vstack(cosines), 0))
