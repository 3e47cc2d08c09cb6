"""A classifier in closed form: kernel ridge regression from fixed features to one-hot targets.

Features are standardised and brought to unit length. The kernel is `exp(cosine - 1)` up to its
quadratic term, and that term is taken along the directions in which the images vary most. So the
cost grows linearly with the images, and the head holds the features of none of them. Nothing is
left to chance: the same data gives the same head.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

RIDGE = 0.1
MOST_DIRECTIONS = 192

_KERNEL_SCALE = float(np.exp(-1))
_ROWS_AT_ONCE = 1024
_IMAGES_PER_DIRECTION = 4
# With few images, the system has a row for each. With many, it has one for each pair of directions.
_FEW_IMAGES = 7000
_DIRECTIONS_FOR_MANY = 96
_POWER_ITERATIONS = 4


@dataclass(frozen=True)
class Lift:
    """The map into the space where the kernel is a dot product. It never sees a label."""

    mean: np.ndarray
    deviation: np.ndarray
    basis: np.ndarray
    """[features, directions]: the directions whose products make the quadratic term."""

    @classmethod
    def of(cls, features: np.ndarray, most_directions: int = MOST_DIRECTIONS) -> "Lift":
        """Fewer directions are quicker on many images, and less accurate."""
        images, dimensions = features.shape
        mean = features.mean(axis=0, dtype=float)
        squares = sum(np.square(features[rows] - mean).sum(axis=0) for rows in _parts(features))
        deviation = np.sqrt(squares / images)
        # A feature that hardly varies here must not swamp the others in an image where it does.
        deviation = np.maximum(deviation, max(0.01 * deviation.mean(), 1e-6))
        linear = cls(mean.astype("f4"), deviation.astype("f4"), np.empty((dimensions, 0), "f4"))

        affordable = MOST_DIRECTIONS if images <= _FEW_IMAGES else _DIRECTIONS_FOR_MANY
        directions = min(most_directions, affordable, dimensions, images // _IMAGES_PER_DIRECTION)
        if not directions:
            return linear
        units = (linear.unit(features[rows]) for rows in _parts(features))
        scatter = sum(unit.T @ unit for unit in units)
        return cls(linear.mean, linear.deviation, _main_directions(np.asarray(scatter), directions))

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The two directions of each product."""
        first, second = np.triu_indices(self.basis.shape[1])
        return first, second

    @property
    def scales(self) -> np.ndarray:
        """What the terms are multiplied by: the unit features, the products, and a constant 1."""
        first, second = self.pairs
        products = np.where(first == second, 0.5, 1)
        return np.sqrt(_KERNEL_SCALE * np.r_[np.ones(len(self.mean)), products, 1]).astype("f4")

    @property
    def width(self) -> int:
        return len(self.scales)

    def unit(self, features: np.ndarray) -> np.ndarray:
        """The features, standardised and of unit length."""
        standard = (features.astype("f4") - self.mean) / self.deviation
        return standard / np.maximum(np.linalg.norm(standard, axis=1, keepdims=True), 1e-6)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        unit = self.unit(features)
        along = unit @ self.basis
        products = [along[:, [first]] * along[:, first:] for first in range(along.shape[1])]
        return np.hstack([unit, *products, np.ones((len(unit), 1), "f4")]) * self.scales

    def kernel(self, features: np.ndarray) -> np.ndarray:
        """The dot products of all lifted images, without lifting any."""
        unit = self.unit(features)
        along = unit @ self.basis
        return _KERNEL_SCALE * (1 + unit @ unit.T + np.square(along @ along.T) / 2)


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
        self,
        features: np.ndarray,
        labels: np.ndarray,
        classes: int,
        most_directions: int = MOST_DIRECTIONS,
    ) -> None:
        self._features, self._targets = features, np.eye(classes, dtype="f4")[labels]
        self._lift = Lift.of(features, most_directions)
        # The system to solve has a row for each image or for each dimension, whichever are fewer.
        self._by_image = len(features) <= self._lift.width
        if self._by_image:
            self._gram = self._lift.kernel(features)
        else:
            self._gram, self._moments = self._sums(np.arange(len(features)))

    def head(self, ridge: float = RIDGE) -> Head:
        factor = _cholesky(self._gram, ridge)
        if not self._by_image:
            return Head(self._lift, _solve(factor, self._moments))
        dual = _solve(factor, self._targets)
        parts = (self._lift(self._features[rows]).T @ dual[rows] for rows in _parts(dual))
        return Head(self._lift, np.asarray(sum(parts)))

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
        for batch in _batches([rows for rows in groups if len(rows) <= len(factor)]):
            lifted = self._lift(self._features[np.concatenate(batch)])
            whitened = linalg.solve_triangular(factor, lifted.T, lower=True, check_finite=False).T
            ends = np.cumsum([len(rows) for rows in batch])[:-1]
            fitted = np.split(lifted @ weights, ends)
            for rows, part, scores in zip(batch, np.split(whitened, ends), fitted, strict=True):
                unexplained = np.eye(len(rows)) - part @ part.T
                yield rows, np.linalg.solve(unexplained, self._targets[rows] - scores)
        for rows in groups:
            if len(rows) > len(factor):  # Fitting again without so many is cheaper.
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


def _main_directions(scatter: np.ndarray, count: int) -> np.ndarray:
    """An orthonormal basis near that of the top eigenvectors, at a tenth of their cost."""
    # NumPy promises that this generator's numbers stay the same in every release.
    basis = np.random.RandomState(0).standard_normal((count, len(scatter))).astype("f4").T
    for _ in range(_POWER_ITERATIONS):
        basis, _ = linalg.qr(scatter @ basis, mode="economic", check_finite=False)
    return basis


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
