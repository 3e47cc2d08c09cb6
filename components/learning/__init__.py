"""Fitting a network to images: the plan, the loop and its checkpoints."""
