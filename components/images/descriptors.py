"""Describes images with no network: by their edges and their colours, place by place."""

from functools import lru_cache

import numpy as np

_LONGEST_SIDE = 48
_DIRECTIONS = 8
_EDGE_CELLS = 7
_COLOUR_CELLS = 6
_AT_ONCE = 64  # So that what is worked out on the way stays in the CPU's cache.


def shrunk(images: np.ndarray, height: int, width: int) -> np.ndarray:
    """Images, [N, H, W, C], as float32 [N, height, width, C]. Each cell is the mean of its area."""
    count, old_height, old_width, channels = images.shape
    rows = images.reshape(count, old_height, old_width * channels).astype(np.float32, copy=False)
    rows = _area_weights(old_height, height) @ rows
    across = _weights_across(old_width, width, channels)
    cells = rows.reshape(count * height, old_width * channels) @ across
    return cells.reshape(count, height, width, channels)


def describe(images: np.ndarray) -> np.ndarray:
    """A row of float32 features for each of the uint8 images, [N, H, W, C]."""
    starts = range(0, len(images), _AT_ONCE)
    return np.vstack([_describe_few(images[start : start + _AT_ONCE]) for start in starts])


def _describe_few(images: np.ndarray) -> np.ndarray:
    height, width = (min(side, _LONGEST_SIDE) for side in images.shape[1:3])
    is_small = (height, width) == images.shape[1:3]
    small = (images.astype(np.float32) if is_small else shrunk(images, height, width)) / 255
    down, across = np.gradient(small.mean(-1), axis=(1, 2))
    strength = np.sqrt(down * down + across * across)

    angles = np.arange(_DIRECTIONS, dtype=np.float32) * 2 * np.pi / _DIRECTIONS
    # An edge counts for the two directions that lie within 45 degrees of its own.
    reach = np.full_like(angles, -np.cos(angles[1]))
    weights = np.stack([np.cos(angles), np.sin(angles), reach])
    edges = np.stack([across, down, strength], -1).reshape(-1, 3) @ weights
    edges = np.maximum(edges, 0, out=edges).reshape(*strength.shape, _DIRECTIONS)

    parts = [
        np.sqrt(shrunk(edges, _EDGE_CELLS, _EDGE_CELLS)),
        shrunk(small, _COLOUR_CELLS, _COLOUR_CELLS),
    ]
    return np.hstack([part.reshape(len(images), -1) for part in parts])


@lru_cache
def _weights_across(old: int, new: int, channels: int) -> np.ndarray:
    """For rows of pixels, whose channels lie side by side."""
    return np.kron(_area_weights(old, new).T, np.eye(channels, dtype=np.float32))


@lru_cache
def _area_weights(old: int, new: int) -> np.ndarray:
    """[new, old]: the share of each new cell that each old one covers."""
    old_edges, new_edges = np.linspace(0, new, old + 1), np.arange(new + 1)[:, None]
    overlaps = np.minimum(old_edges[1:], new_edges[1:]) - np.maximum(old_edges[:-1], new_edges[:-1])
    return np.maximum(overlaps, 0).astype(np.float32)
