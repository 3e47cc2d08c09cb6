"""What every step builds on: errors, options, progress, the Examples format, TFX glue."""
