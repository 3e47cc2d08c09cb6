"""A few plain measures of how images look, which tell a person in what way they have changed."""

import numpy as np

_LEAST_CONTRAST = 1.0


def measure_appearance(images: np.ndarray) -> dict[str, np.ndarray]:
    """Of uint8 images, [N, H, W, C]: a value for each image, by the measure's name."""
    planes = np.moveaxis(images, -1, 0).astype(np.float32, order="C")
    grey = planes.mean(0)
    contrast = grey.std((1, 2))
    # Second differences keep only the finest detail, which is what blur takes away.
    detail = sum(np.square(np.diff(grey, 2, axis)).sum((1, 2)) for axis in (1, 2)) / grey[0].size
    return {
        "brightness": grey.mean((1, 2)),
        "contrast": contrast,
        "sharpness": np.sqrt(detail) / np.maximum(contrast, _LEAST_CONTRAST),
        "colour": np.abs(planes - grey).mean((0, 2, 3)),
    }
