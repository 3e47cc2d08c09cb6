"""Unlabelled images from production: whether they have drifted, and which to label next."""
