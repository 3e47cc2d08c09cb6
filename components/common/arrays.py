"""Looking values up in NumPy arrays."""

import numpy as np

NOWHERE = -1


def positions(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each of `wanted` first stands in `among`, or NOWHERE."""
    if not len(among):
        return np.full(len(wanted), NOWHERE)
    values, first = np.unique(among, return_index=True)
    nearest = np.minimum(np.searchsorted(values, wanted), len(values) - 1)
    return np.where(values[nearest] == wanted, first[nearest], NOWHERE)


def firsts(*columns: np.ndarray) -> np.ndarray:
    """The first row of each distinct combination of these integer columns, ascending."""
    return np.sort(np.unique(np.column_stack(columns), axis=0, return_index=True)[1])
