"""The configuration: its keys, and reading them as people type them."""
