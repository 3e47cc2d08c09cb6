"""How much accuracy a model may lose, to a retrain or to a conversion, unless the user says."""

import math

# As wide as it can be while 10,000 images still expose 99% of models that are 2 points worse.
_WIDEST_MARGIN = 0.0115


def automatic_margin(accuracy: float) -> float:
    """Noise goes with the square root of the error rate, and so does the margin."""
    return min(_WIDEST_MARGIN, 0.03 * math.sqrt(max(1 - accuracy, 0.001)))
