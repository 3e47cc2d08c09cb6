"""Says which images are one picture, among themselves and with those of the served version."""

import numpy as np

from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.arrays import NOWHERE, positions
from pixelgate.components.common.splits import SPLITS
from pixelgate.components.images.near_copies import find_copies
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.registry.ledger import Ledger


def known_ids(ids: np.ndarray, looks: Looks, ledger: Ledger | None) -> np.ndarray:
    """A file whose pixels are those of an image in the ledger is that image, and takes its id."""
    if ledger is None:
        return ids
    twins = positions(looks.pixel_hashes, ledger.looks.pixel_hashes)
    is_edited = (twins != NOWHERE) & ~np.isin(ids, ledger.table.ids)
    return np.where(is_edited, ledger.table.ids[twins], ids)


def pictures_of(
    ids: np.ndarray, looks: Looks, shape: ImageShape, ledger: Ledger | None = None
) -> np.ndarray:
    """An image in the ledger keeps its picture. A new one takes that of a copy, or its own id."""
    every_id, small = ids, looks.thumbnails
    if ledger and ledger.looks.thumbnails.shape[1:] == small.shape[1:]:
        every_id = np.concatenate([ids, ledger.table.ids])
        small = np.concatenate([small, ledger.looks.thumbnails])
    distinct, first = np.unique(every_id, return_index=True)

    pictures, is_new = distinct.copy(), np.ones(len(distinct), bool)
    if ledger:
        rows = positions(distinct, ledger.table.ids)
        is_new = rows == NOWHERE
        pictures[~is_new] = ledger.table.pictures[rows[~is_new]]
    if is_new.any():
        copies = find_copies(small[first], shape)
        known_first = np.argsort(is_new, kind="stable")
        eldest = known_first[positions(copies, copies[known_first])]
        pictures = np.where(is_new, pictures[eldest], pictures)
    return pictures[positions(ids, distinct)]


def settled_splits(ledger: Ledger | None) -> dict[int, str]:
    """The split of each picture in the ledger. One that was on two sides has been trained on."""
    splits: dict[int, str] = {}
    if ledger:
        for split in reversed(SPLITS):
            pictures = ledger.table.pictures[ledger.table.splits == split]
            splits |= dict.fromkeys(pictures.tolist(), split)
    return splits
