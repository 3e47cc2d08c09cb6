"""Image files: their formats, finding and reading them, and decoding them to pixels."""
