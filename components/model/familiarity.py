"""How far an image's features lie from those that a model learnt from.

It is the Mahalanobis distance to the nearest class (Lee et al., 2018), on features of unit length.
Only means and a covariance are kept, so nothing in it is the embedding of any one image.
"""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf

_MOST_AXES = 384
_IMAGES_FOR_AN_AXIS = 4
_FEWEST_IMAGES_IN_A_CENTRE = 5
_SHRINKAGE = 0.1
_FOLDS = 5


@dataclass(frozen=True)
class Familiarity:
    mean: np.ndarray
    axes: np.ndarray
    """[features, axes]: the directions in which the images differ most."""
    whitening: np.ndarray
    """[axes, axes]: makes the spread within a class 1 in every direction."""
    centres: np.ndarray
    """Of the classes, after whitening."""
    variance_off_axes: float

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray) -> "Familiarity":
        from sklearn.utils.extmath import randomized_svd

        unit = tf.math.l2_normalize(features, 1).numpy()
        images, width = unit.shape
        mean = unit.mean(0)
        centred = unit - mean
        count = max(1, min(_MOST_AXES, images // _IMAGES_FOR_AN_AXIS, width))
        axes = randomized_svd(centred, count, n_iter=2, random_state=0)[2].T
        along = (centred @ axes).astype(float)
        squares_off_axes = np.square(centred - centred @ axes @ axes.T).sum() / images

        centres, from_centres = _centres(along, labels)
        covariance = from_centres.T @ from_centres / images
        # A direction in which these images happen not to vary must not swamp all others.
        floor = _SHRINKAGE * (np.trace(covariance) + squares_off_axes) / width + 1e-9
        variances, directions = np.linalg.eigh(covariance)
        whitening = directions / np.sqrt(variances + floor)
        return cls(
            mean=mean,
            axes=axes,
            whitening=whitening.astype("f4"),
            centres=(centres @ whitening).astype("f4"),
            variance_off_axes=float(squares_off_axes / max(width - count, 1) + floor),
        )

    def distance(self, features: tf.Tensor) -> tf.Tensor:
        """For each row, the root mean square of its deviations: about 1 for an ordinary image."""
        centred = tf.math.l2_normalize(features, 1) - self.mean
        along = tf.matmul(centred, self.axes)
        off_axes = _squared_length(centred - tf.matmul(along, self.axes, transpose_b=True))
        whitened = tf.matmul(along, self.whitening)
        to_centres = (
            _squared_length(whitened)[:, None]
            - 2 * tf.matmul(whitened, self.centres, transpose_b=True)
            + _squared_length(self.centres)
        )
        squares = tf.nn.relu(tf.reduce_min(to_centres, 1)) + off_axes / self.variance_off_axes
        return tf.sqrt(squares / len(self.mean))


def held_out_distances(features: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each image's distance, from a fit that has seen nothing of its group."""
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    if not folds.any():  # All are of one group.
        folds = np.arange(len(groups)) % _FOLDS
    distances = np.empty(len(features))
    for fold in np.unique(folds):
        left_out = folds == fold
        familiarity = Familiarity.fit(features[~left_out], labels[~left_out])
        distances[left_out] = familiarity.distance(features[left_out])
    return distances


def _centres(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the classes, and each point less its own.

    The centre of a tiny class would give its images away, so such classes share the mean of all.
    """
    classes, sizes = np.unique(labels, return_counts=True)
    centres = np.zeros((len(classes), points.shape[1]))
    for index in np.flatnonzero(sizes >= _FEWEST_IMAGES_IN_A_CENTRE):
        centres[index] = points[labels == classes[index]].mean(0)
    return np.unique(centres, axis=0), points - centres[np.searchsorted(classes, labels)]


def _squared_length(rows: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.square(rows), 1)
