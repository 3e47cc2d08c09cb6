"""What every layer builds on: errors, options, progress, wording and files."""
