"""The three splits: to learn from, to choose and calibrate on, and for the gate alone."""

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
