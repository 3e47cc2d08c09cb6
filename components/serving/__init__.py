"""Asking a published model: the client, and a stand-in for TensorFlow Serving."""
