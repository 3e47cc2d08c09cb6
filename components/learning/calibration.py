"""Temperature scaling, which makes `confidence` mean the chance of being right."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

_TEMPERATURES = (0.2, 5.0)


def cross_entropy(logits: np.ndarray, labels: np.ndarray, smoothing: float = 0) -> float:
    log_probabilities = log_softmax(logits.astype(float), axis=1)
    of_labels = log_probabilities[np.arange(len(labels)), labels]
    return -float((1 - smoothing) * of_labels.mean() + smoothing * log_probabilities.mean())


def fit_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    # Laplace's rule: a few images that are all right must not be read as certainty.
    smoothing = 1 / (len(labels) + 2)
    fit = minimize_scalar(
        lambda temperature: cross_entropy(logits / temperature, labels, smoothing),
        bounds=_TEMPERATURES,
        method="bounded",
    )
    return float(fit.x)
