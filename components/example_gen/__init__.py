"""Turns labelled images into decoded, split tf.Examples."""
