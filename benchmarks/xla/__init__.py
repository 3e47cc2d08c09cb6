"""The training step as an XLA program, for a GPU that has JAX but no TensorFlow."""
