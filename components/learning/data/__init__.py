"""The batches that a network learns from."""
