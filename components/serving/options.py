"""The client's defaults, which the command line shows without importing the client."""

DEFAULT_NAME = "classifier"
BATCH_SIZE = 64
TIMEOUT_SECONDS = 60
