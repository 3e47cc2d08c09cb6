"""The commands. They import TensorFlow late, so that --help and errors come at once."""
