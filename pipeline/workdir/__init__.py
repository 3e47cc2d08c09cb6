"""The workdir: where things lie, what has run in it, and keeping it small."""
