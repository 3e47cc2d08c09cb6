"""The record of a training, in TensorBoard and MLflow."""
