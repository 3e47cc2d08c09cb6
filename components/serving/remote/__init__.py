"""Talks to TensorFlow Serving, or to `pixelgate serve`, without importing TensorFlow."""
