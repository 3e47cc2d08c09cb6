"""A classifier in closed form: kernel ridge regression from fixed features to one-hot targets.

Features are standardised and brought to unit length, and the kernel is about `exp(cosine - 1)`.
Fixed random waves stand in for it, so the cost grows linearly with the images, and the head
holds the features of none of them. Nothing is left to chance: the same data gives the same head.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import linalg

RIDGE = 0.1
WAVES = 4096
MEAN_WAVE = float(np.exp(-0.5))
"""The mean of `cos(w·x)` over normal `w`, for any `x` of unit length."""

_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Lift:
    """The map into the space where the kernel is a dot product. It never sees a label."""

    mean: np.ndarray
    deviation: np.ndarray
    waves: int = WAVES

    @classmethod
    def of(cls, features: np.ndarray, waves: int = WAVES) -> "Lift":
        mean = features.mean(axis=0, dtype=float)
        squares = sum(np.square(features[rows] - mean).sum(axis=0) for rows in _parts(features))
        deviation = np.sqrt(squares / len(features))
        # A feature that hardly varies here must not swamp the others in an image where it does.
        floor = max(0.01 * deviation.mean(), 1e-6)
        return cls(mean.astype("f4"), np.maximum(deviation, floor).astype("f4"), waves)

    @property
    def directions(self) -> np.ndarray:
        return _directions(len(self.mean), self.waves)

    @property
    def width(self) -> int:
        return len(self.mean) + self.waves + 1

    def unit(self, features: np.ndarray) -> np.ndarray:
        """The features, standardised and of unit length."""
        standard = (features.astype("f4") - self.mean) / self.deviation
        return standard / np.maximum(np.linalg.norm(standard, axis=1, keepdims=True), 1e-6)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The kernel's constant and linear terms are exact, which leaves the waves little to do."""
        unit = self.unit(features)
        waves = (np.cos(unit @ self.directions) - MEAN_WAVE) / self.waves**0.5
        constant = np.full((len(unit), 1), MEAN_WAVE, "f4")
        return np.hstack([MEAN_WAVE * unit, waves, constant])


@dataclass(frozen=True)
class Head:
    lift: Lift
    weights: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """[images, classes]: near 1 for the class and near 0 for others, but not calibrated."""
        return np.vstack([self.lift(features[rows]) @ self.weights for rows in _parts(features)])


class KernelRidge:
    """The regression on one set of images. What is costly is done once, for any ridge."""

    def __init__(
        self, features: np.ndarray, labels: np.ndarray, classes: int, waves: int = WAVES
    ) -> None:
        self._features, self._targets = features, np.eye(classes, dtype="f4")[labels]
        self._lift = Lift.of(features, waves)
        # The system to solve has a row for each image or for each dimension, whichever are fewer.
        self._by_image = len(features) <= self._lift.width
        if self._by_image:
            self._lifted = self._lift(features)
            self._gram = self._lifted @ self._lifted.T
        else:
            self._gram, self._moments = self._sums(np.arange(len(features)))

    def head(self, ridge: float = RIDGE) -> Head:
        factor = _cholesky(self._gram, ridge)
        if self._by_image:
            return Head(self._lift, self._lifted.T @ _solve(factor, self._targets))
        return Head(self._lift, _solve(factor, self._moments))

    def held_out(self, groups: Sequence | np.ndarray, ridge: float = RIDGE) -> np.ndarray:
        """Each image's scores from the head that is fitted to all images outside its group."""
        residuals = self._residuals_by_image if self._by_image else self._residuals_by_dimension
        scores = self._targets.copy()
        for rows, residual in residuals(_members(groups), ridge):
            scores[rows] -= residual
        return scores

    def _residuals_by_image(self, groups: list[np.ndarray], ridge: float) -> Iterator[tuple]:
        factor = _cholesky(self._gram, ridge)
        dual = _solve(factor, self._targets)
        root, _ = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)
        for rows in groups:
            columns = root[:, rows]
            yield rows, np.linalg.solve(columns.T @ columns, dual[rows])

    def _residuals_by_dimension(self, groups: list[np.ndarray], ridge: float) -> Iterator[tuple]:
        factor = _cholesky(self._gram, ridge)
        weights = _solve(factor, self._moments)
        factor = factor.astype("f4")
        for batch in _batches([rows for rows in groups if len(rows) <= self._lift.width]):
            lifted = self._lift(self._features[np.concatenate(batch)])
            whitened = linalg.solve_triangular(factor, lifted.T, lower=True, check_finite=False).T
            ends = np.cumsum([len(rows) for rows in batch])[:-1]
            fitted = np.split(lifted @ weights, ends)
            for rows, part, scores in zip(batch, np.split(whitened, ends), fitted, strict=True):
                unexplained = np.eye(len(rows)) - part @ part.T
                yield rows, np.linalg.solve(unexplained, self._targets[rows] - scores)
        for rows in groups:
            if len(rows) > self._lift.width:  # Fitting again without so many is cheaper.
                gram, moments = self._sums(rows)
                rest = _solve(_cholesky(self._gram - gram, ridge), self._moments - moments)
                scores = Head(self._lift, rest).scores(self._features[rows])
                yield rows, self._targets[rows] - scores

    def _sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gram = np.zeros((self._lift.width, self._lift.width))
        moments = np.zeros((self._lift.width, self._targets.shape[1]))
        for part in _parts(rows):
            lifted = self._lift(self._features[rows[part]])
            gram += lifted.T @ lifted
            moments += lifted.T @ self._targets[rows[part]]
        return gram, moments


def fit_head(features: np.ndarray, labels: np.ndarray, classes: int, ridge: float = RIDGE) -> Head:
    """`labels` are positions among the `classes`."""
    return KernelRidge(features, labels, classes).head(ridge)


def held_out_scores(
    features: np.ndarray,
    labels: np.ndarray,
    classes: int,
    groups: Sequence | np.ndarray,
    ridge: float = RIDGE,
) -> np.ndarray:
    """[images, classes]: each image's scores, exactly as if its whole group had been left out."""
    return KernelRidge(features, labels, classes).held_out(groups, ridge)


@lru_cache(maxsize=2)
def _directions(dimensions: int, waves: int) -> np.ndarray:
    # NumPy promises that this generator's numbers stay the same in every release.
    return np.random.RandomState(0).standard_normal((dimensions, waves)).astype("f4")


def _cholesky(gram: np.ndarray, ridge: float) -> np.ndarray:
    system = gram.astype(float, order="F")
    system[np.diag_indices_from(system)] += ridge
    return linalg.cholesky(system, lower=True, overwrite_a=True, check_finite=False)


def _solve(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    return linalg.cho_solve((factor, True), right, check_finite=False).astype("f4")


def _parts(rows: np.ndarray) -> Iterator[slice]:
    for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE):
        yield slice(start, start + _ROWS_AT_ONCE)


def _members(groups: Sequence | np.ndarray) -> list[np.ndarray]:
    """The rows of each group."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(sizes)[:-1])


def _batches(groups: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """Whole groups, with enough rows among them for matrix products to be quick."""
    batch, size = [], 0
    for rows in groups:
        batch.append(rows)
        size += len(rows)
        if size >= _ROWS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
