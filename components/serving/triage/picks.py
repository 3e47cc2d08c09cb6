"""Chooses the images whose labels would teach a model most: unsure ones, and of many kinds."""

import numpy as np

_PICKS_IN_A_ROUND = 200
_CANDIDATES_FOR_A_PICK = 5
_FEWEST_CANDIDATES = 500
_LABEL_NOISE = 0.1


def doubts_of(probabilities: np.ndarray) -> np.ndarray:
    """1 if an image's two likeliest classes are level, and 0 if the first has it all."""
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    return 1 - first + second


def choose_picks(embeddings: np.ndarray, doubts: np.ndarray, count: int) -> list[int]:
    """Rows, the most useful first. They are chosen in rounds, so the time grows linearly."""
    if not len(doubts):
        return []
    sample = embeddings[:: len(embeddings) // 2000 + 1].astype(np.float32)
    mean, deviation = sample.mean(0), sample.std(0)
    deviation = np.maximum(deviation, 0.01 * deviation.mean() + 1e-9)

    picks: list[int] = []
    waiting = np.argsort(-doubts, kind="stable")
    while size := min(count - len(picks), len(waiting), _PICKS_IN_A_ROUND):
        rows = waiting[: max(_CANDIDATES_FOR_A_PICK * size, _FEWEST_CANDIDATES)]
        chosen = _most_telling((embeddings[rows] - mean) / deviation, doubts[rows], size)
        picks += rows[chosen].tolist()
        waiting = np.delete(waiting, chosen)
    return picks


def _most_telling(features: np.ndarray, doubts: np.ndarray, count: int) -> list[int]:
    """Each next pick removes the most doubt from all the images, as a Gaussian process sees it.

    A label also speaks for the images like it, so a pick makes those less worth picking.
    """
    unit = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-9)
    covariance, weights = np.exp(unit @ unit.T - 1), doubts.astype(np.float32)
    chosen: list[int] = []
    for _ in range(count):
        variances = np.diag(covariance) + _LABEL_NOISE
        gains = np.square(covariance) @ weights / variances
        gains[chosen] = -1
        best = int(gains.argmax())
        chosen.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / variances[best])
    return chosen
